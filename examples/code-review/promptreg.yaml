must_pass: [critical, high]
