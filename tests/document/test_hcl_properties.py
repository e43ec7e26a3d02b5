"""Random text and randomly spaced expressions mean the same in both syntaxes, and need no formatting."""

import json
import os
import random

from support import apply, run

from terraloom.document.hcl import write_hcl

SEED = int(os.environ.get("SEED", 1))
TEXT = [
    *'ab $%{}~\\"\t#', "\n", "\n", "\n", "  ", "\r\n", "$${", "%%{", "EOT", "é", "e\u0301", "\u0301",
    "日本", "🇩🇪", "\u200d", "\xa0", "\x00", "\x1f", "\u2028", "<<E\n", "//", "/*", "\\n", "\ufeff",
]  # fmt: skip


class Source:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def raw(self):
        alphabet = self.pick([TEXT, TEXT[:18], ["a", " ", "\n", "\t", "$", "%"]])
        return "".join(self.random.choices(alphabet, k=self.random.randrange(8))) + self.pick(["", "\n"])

    def text(self):
        text = self.raw().replace("${", "$${").replace("%{", "%%{")
        return ("." if text.startswith("{") else "") + text + (" " if text.endswith(("$", "%")) else "")

    def sequence(self, sign, *tokens):
        start, end = self.pick(["", "", "~"]), self.pick(["", "", "~"])
        return f"{sign}{{{start}{self.join('', *tokens, '')}{end}}}"

    def template(self, depth=2, text=None):
        text = text or self.text
        parts = [text()]
        for _ in range(self.random.randrange(3) if depth else 0):
            parts += self.pick(
                [
                    lambda: [self.sequence("$", self.number(depth))],
                    lambda: [self.sequence("$", self.string(depth))],
                    lambda: [
                        self.sequence("%", "if ", self.truth(depth)),
                        self.template(depth - 1, text),
                        self.sequence("%", "endif"),
                    ],
                    lambda: [
                        self.sequence("%", "for i in ", self.numbers(depth)),
                        self.template(depth - 1, text),
                        self.sequence("%", "endfor"),
                    ],
                ]
            )()
            parts.append(text())
        return "".join(parts)

    def join(self, *tokens):
        gaps = ["", "", "", " ", "  ", "\t", "\n", ' /* " */ ', " # }\n"]
        return "".join(token + self.pick(gaps) for token in tokens[:-1]) + tokens[-1]

    def string(self, depth):
        if self.random.random() < 0.2:
            lines = self.template(depth - 1, lambda: self.pick(["", " ", "a", "\n  ", "\n   b", '"', "\n"]))
            return f"(<<{self.pick(['', '-'])}H{depth}\n  {lines}\n H{depth}\n)"
        return '"' + self.template(depth - 1, lambda: self.pick(["", "", " ", "a,b", r"\n", r"\""])) + '"'

    def number(self, depth):
        if depth <= 0:
            return self.pick(["1", "2.5", "1e2", "local.n", "local.l.0", "local.l [ 1 ]"])
        a, b = self.number(depth - 1), self.number(depth - 1)
        return self.pick(
            [
                lambda: self.join(a, self.pick(["+", " -", "*"]), b),
                lambda: self.join("-", a),
                lambda: self.join("(", self.truth(depth), "?", a, ":", b, ")"),
                lambda: self.join("max", "(", "0", ",", self.numbers(depth), "...", ")"),
                lambda: self.join("length(tostring(", self.string(depth), "))"),
                lambda: f"{{\n a=({a}) # c\n\n b : ({b}),\n c=-1}}.b",
                lambda: self.join("{", "for k", ",", "v in", "{a=1}", ":", "k", "=>", "-", a, "}", '["a"]'),
            ]
        )()

    def numbers(self, depth):
        a, b = self.number(depth - 1), self.number(depth - 1)
        return self.pick(
            [
                self.join("[", a, ",", b, self.pick(["", ","]), "]"),
                self.join("[", "for x in", "[", a, "]", ":", b, " if", "(", "x", ">", "0", ")", "]"),
                self.join("[{a=1}]", self.pick(["[*]", ".*"]), ".", "a"),
            ]
        )

    def truth(self, depth):
        comparison = self.join(self.number(depth - 1), self.pick(["<", ">=", "==", "!="]), self.number(0))
        return self.pick([comparison, self.join("!", "(", comparison, ")", "||", "false")])

    def value(self, string, depth=2):
        match self.random.randrange(8 if depth else 6):
            case 0:
                return self.pick([None, True, -3, 0.1, 1e21, [], {}])
            case 6:
                return [self.value(string, depth - 1) for _ in range(3)]
            case 7:
                return {f"{string()}{n}": self.value(string, depth - 1) for n in range(3)}
        return string()


def test_both_syntaxes_give_the_same_values(engine, tmp_path):
    source = Source(SEED)
    outputs = {f"t{n}": source.value(source.template) for n in range(150)}
    outputs |= {
        f"e{n}": source.sequence("$", source.pick([source.number, source.string])(2)) for n in range(150)
    }
    outputs["after a lone return"] = "${1}\r${1} $${1} %{if}"
    literals = [source.value(source.raw) for _ in range(150)]
    config = {
        "locals": {"n": 4, "l": [5, 6]},
        "variable": {"v": {"default": {f"v{n}": value for n, value in enumerate(literals)}}},
        "output": {"templates": {"value": outputs}, "literals": {"value": "${var.v}"}},
    }
    results = []
    for name, text in [("main.tf", write_hcl(config, {})[0]), ("main.tf.json", json.dumps(config))]:
        folder = tmp_path / name.replace(".", "-")
        folder.mkdir()
        (folder / name).write_bytes(text.encode())
        results.append(apply(engine, folder))
    for name, value in outputs.items():
        assert results[0]["templates"][name] == results[1]["templates"][name], value
    assert results[0]["literals"] == results[1]["literals"]
    run(engine, "fmt", "-check", "-diff", "-recursive", cwd=tmp_path)
