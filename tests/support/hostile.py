"""A reply and a case id that try to break out of every report format."""

HOSTILE = (
    "<script>document.title='owned'</script><img src=x onerror=alert(1)> ]]> a | b\n"
    "::error::owned\n  ::set-output name=a::b\r::warning::owned ##[error]owned\n"
    "\x1b[2J\x1b]0;owned\x07 \x9b \x00 \u202e \ud800 %0A\n"
    "``` </pre></details> [link](http://example.com) @someone **bold**\n\n# heading"
)
HOSTILE_ID = "::error::<b>x</b>|,\x1b[31m"
