"""`javascript` assertions that convert, each with a reply that passes it and one that fails it."""

from typing import NamedTuple

EMOJI = "\U0001f600"
VARIABLES = {"town": "Tartu"}
JSON = "const d = JSON.parse(output); "


class Script(NamedTuple):
    code: str
    passes: str
    fails: str
    threshold: float | None = None


TEXTS = [
    Script("output.includes('Hat')", "a Hat", "a hat"),
    Script("!output.includes('Hat')", "a hat", "a Hat"),
    Script("output.toLowerCase().includes('strasse')", "STRASSE", "Stra\u00dfe"),
    Script("output.toUpperCase().startsWith('YES')", "yes!", " yes"),
    Script("output.trim().endsWith('.')", "Hi. ", "Hi.\u200b"),
    Script("!output.startsWith('No')", " No", "No"),
    Script("output.trim().toLowerCase() === 'yes'", " Yes ", "yes."),
    Script("output.trim() == '{\"a\":1}'", '{"a":1} ', '{"a": 1}'),
    Script("output !== '4'", "4.0", "4"),
    Script("output.includes(context.vars.town.toLowerCase())", "tartu", "Tartu"),
    Script("output.includes(`in ${context.vars.town}\\x21`)", "in Tartu!", "in Tartu"),
]
SIZES = [
    Script("output.length < 4", "abc", EMOJI * 2),
    Script("output.length >= 3", " a ", "ab"),
    Script("2 < output.trim().length && output.length <= 5.5", "abc", " ab "),
    Script("!(output.length > 2)", EMOJI, "abc"),
    Script("output.length !== 2", "a", EMOJI),
    Script("output.split(' ').length <= 2", "a b", "a  b"),
    Script("output.split(/\\s+/).length === 2", "a  b", " a b"),
    Script("output.trim().split(/\\s+/).length < 3", " a b ", "a b c"),
    Script("output.split(/\\s+/).filter(Boolean).length > 1", "a b", " a "),
    Script("output.split(' ').filter(w => w.length > 0).length == 2", "a  b", "a\tb"),
    Script("output.split('\\n').length > 2", "a\n\nb", "a\nb"),
    Script("output.split('\\n').filter(l => l.trim()).length === 2", "a\n \nb", "a\nb\nc"),
    Script("(output.match(/a+/g) || []).length <= 1", "b", "a-a"),
]
PATTERNS = [
    Script("/^\\d+$/.test(output.trim())", " 12 ", "\u0661\u0662"),
    Script("/istanbul\\s/i.test(output)", "ISTANBUL\xa0x", "\u0130stanbul x"),
    Script("/^b$/m.test(output)", "a\rb\nc", "ab"),
    Script("/a.b/s.test(output)", "a\nb", "ab"),
    Script("!output.match(/sorry/)", "Sorry", "sorry"),
    Script("output.match(/a|b/) !== null", "b", "c"),
    Script("output.match(/a/) && output.length < 3", "a", "abc"),
]
FIELDS = [
    Script("JSON.parse(output).a.b === 'x'", '{"a": {"b": "x"}}', '{"a": {"b": "X"}}'),
    Script("JSON.parse(output).a.b !== 'x'", '{"a": 1}', '{"b": 1}'),
    Script("JSON.parse(output).a?.b !== 'x'", '{"b": 1}', "null"),
    Script("JSON.parse(output).a === '5'", '{"a": "5"}', '{"a": 5}'),
    Script("JSON.parse(output).a === '1e3'", '{"a": "1e3"}', '{"a": 1000}'),
    Script("JSON.parse(output)['a'] === 5", '{"a": 5.0}', '{"a": "5"}'),
    Script("JSON.parse(output).a == 0", '{"a": ""}', '{"a": null}'),
    Script("JSON.parse(output).a == 'x'", '{"a": ["x"]}', '{"a": "y"}'),
    Script("JSON.parse(output).a != null", '{"a": 0}', '{"a": null}'),
    Script("JSON.parse(output).a !== undefined", '{"a": null}', "{}"),
    Script("JSON.parse(output).a", '{"a": true}', '{"a": "yes"}'),
    Script("!JSON.parse(output).a", '{"a": 0}', '{"a": []}'),
    Script("['x', 1, true].includes(JSON.parse(output).a)", '{"a": 1}', '{"a": "1"}'),
    Script("JSON.parse(output).a > 0.5", '{"a": "0.6"}', '{"a": 0.5}'),
    Script("JSON.parse(output).a >= 0", '{"a": null}', "{}"),
    Script("!(JSON.parse(output).a < -1)", '{"a": "x"}', '{"a": -2}'),
    Script("parseFloat(JSON.parse(output).a) <= 5", '{"a": "5 kg"}', '{"a": null}'),
    Script("Number(JSON.parse(output).a) === 5", '{"a": " 0x5"}', '{"a": "5 kg"}'),
    Script("!isNaN(parseFloat(output))", "-1 up", "up 1"),
    Script("String(JSON.parse(output).a) === '5'", '{"a": 5.0}', '{"a": "5.0"}'),
    Script("/^(un|1e-7)/.test(JSON.parse(output).a)", "{}", '{"a": {"un": 1}}'),
    Script("JSON.parse(output).a.includes('x')", '{"a": ["x"]}', '{"a": ["xy"]}'),
    Script("!JSON.parse(output).a.toLowerCase().includes('x')", '{"a": "y"}', '{"a": 5}'),
    Script("JSON.parse(output).a.length > 1", f'{{"a": "{EMOJI}"}}', '{"a": [1]}'),
    Script(JSON + "typeof d.a === 'string' && d.a === 'x'", '{"a": "x"}', '{"a": 1}'),
    Script(JSON + "typeof d.a === 'object'", '{"a": null}', "{}"),
    Script(JSON + "Array.isArray(d.a) && d.a[0] === 'x'", '{"a": ["x"]}', '{"a": "x"}'),
    Script(JSON + "'a' in d && d.hasOwnProperty('b')", '{"a": 0, "b": 0}', '{"a": 0}'),
    Script(JSON + "d.a && d.a.b === 'x'", '{"a": {"b": "x"}}', '{"a": 0}'),
    Script(JSON + "output.includes('x')", '"x"', "x"),
    Script("const { a } = JSON.parse(output); a === 'x' || a === 'y';", '{"a": "y"}', "y"),
]
ALTERNATIVES = [
    Script("output.includes('x') || output.includes('y')", "y", "z"),
    Script("output.includes('x') || output.length < 2", "y", "yz"),
    Script("output.includes('x') || JSON.parse(output).a === 5", "x", "y"),
    Script("JSON.parse(output).a === 5 || output.includes('x')", '"x"', "x"),
    Script("output.includes('x') && output.includes('y') || /z/.test(output)", "z", "x"),
    Script("['x', 'y'].some(w => output.toLowerCase().includes(w))", "Y", "z"),
    Script("['x', 'y'].every(function (w) { return output.includes(w) })", "yx", "x"),
    Script("['x', 'y'].filter(w => output.includes(w)).length === 0", "z", "y"),
    Script("['x', 'y', 'z'].filter(w => output.includes(w)).length >= 2", "xz", "y"),
]
WRAPPERS = [
    Script("// why\nconst wanted = 'x';\nreturn output.includes(wanted);", "x", "y"),
    Script("(() => { const t = output.trim(); return t === 'x'; })()", "x ", "y"),
    Script("try {\n  return JSON.parse(output).a === 5\n} catch { return false }", '{"a":5}', "x"),
    Script("try {\n  JSON.parse(output); return false\n} catch (e) { return true }", "x", "5"),
    Script(
        "let d;\ntry { d = JSON.parse(output) } catch (e) {\n"
        "  return {pass: false, score: 0, reason: 'Bad: ' + e.message} }\n"
        "if (typeof d.a !== 'number' || d.a < 2) return false;\nreturn true",
        '{"a": 5}',
        '{"a": "5"}',
    ),
    Script(
        "const pass = output.length < 2;\n"
        "return {pass, score: pass ? 1 : 0, reason: `Has ${output.length}`}",
        "x",
        "xy",
    ),
    Script("(typeof output === 'string' ? JSON.parse(output) : output).a === 5", '{"a": 5}', "x"),
    Script("output.includes('x') ? 1 : 0", "x", "y"),
    Script("output.includes('x') ? 0.9 : 0.4", "x", "y", threshold=0.5),
    Script("output.includes('x')", "x", "y", threshold=0),
    Script("output.length", "abc", "ab", threshold=3),
    Script("['x', 'y', 'z'].filter(w => output.includes(w)).length / 3", "xy", "x", threshold=0.6),
]
CONVERTED = [*TEXTS, *SIZES, *PATTERNS, *FIELDS, *ALTERNATIVES, *WRAPPERS]
# For a request with a JSON Schema, whose reply promptfoo has parsed.
ON_PARSED_REPLIES = [
    Script("output.a === 'x'", '{"a": "x"}', '{"a": "y"}'),
    Script("output.a !== 'x'", "not JSON", '{"a": "x"}'),
    Script("output && typeof output === 'object' && output.a > 1", '{"a": 2}', '{"a": 1}'),
    Script("(typeof output === 'string' ? JSON.parse(output) : output).a === 5", '{"a": 5}', "x"),
]
