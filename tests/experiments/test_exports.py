import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from experiments import toys
from experiments.checks import read_csv
from markdown_it import MarkdownIt

import vadframe
from vadframe.tables import as_typed

NAMES = [
    "<script>",
    "=1+1",
    "a_b & 50%",
    r"[x](y) *z* | `w` \input{q}",
    "#1 $2$ ~3^ {4} --5 &amp;",
    "café",
]


class Cells(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.rows, self.tags = [], set()
        self.feed(page)

    def handle_starttag(self, tag, _):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, text):
        if text.strip():
            self.rows[-1].append(text)


@pytest.fixture
def result(street, out):
    data = replace(vadframe.open_dataset(street), name="[street]")
    return vadframe.compare([toys.recipe(name) for name in NAMES], data, out, report=False)


def test_names_stay_text_in_csv_markdown_and_html(result, out):
    rows = read_csv(out / "table.csv")
    assert [as_typed(row["method"]) for row in rows] == NAMES
    assert rows[1]["method"] == "'=1+1"
    assert float(rows[0]["frame_auc_low"]) == result.rows[0].intervals["frame_auc"][0]

    rendered = MarkdownIt().enable("table").render((out / "table.md").read_text(encoding="utf-8"))
    for page in (Cells(rendered), Cells(result._repr_html_())):
        assert [cells[1] for cells in page.rows[1:]] == NAMES
        assert page.tags <= {"table", "thead", "tbody", "tr", "th", "td", "p", "small"}


def test_latex_is_escaped(result, out):
    text = (out / "table.tex").read_text(encoding="utf-8")
    for escaped in (r"\textless{}script\textgreater{}", r"a\_b \& 50\%", r"\textbackslash{}input"):
        assert escaped in text


@pytest.mark.skipif(not all(map(shutil.which, ("pdflatex", "pdftotext"))), reason="needs LaTeX")
def test_latex_compiles_without_packages(result, out):
    preamble = r"\documentclass{article}\pdfpagewidth=50cm"
    (out / "paper.tex").write_text(preamble + r"\begin{document}\input{table}\end{document}")
    compile_it = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    subprocess.run(compile_it, cwd=out, check=True, capture_output=True)
    text = subprocess.check_output(["pdftotext", "-layout", out / "paper.pdf", "-"], text=True)
    for shown in ("<script>", "=1+1", "b & 50%", "input{q}", "--5"):
        assert shown in text
