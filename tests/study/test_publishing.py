import pandas as pd
import pytest

from driftmix.drawing.markup import csv, latex, markdown
from driftmix.drawing.style import Style
from driftmix_study.pipeline.project import read_params
from driftmix_study.pipeline.publishing import Publisher


def draw(publisher, text="fine"):
    with publisher.figure("line", 0.5, wide=False) as figure:
        figure.subplots().plot([0, 1])
        figure.text(0, 0, text)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_rerun_gives_the_same_bytes_with_embedded_fonts(project):
    draw(publisher := Publisher("streams", Style(**read_params("style"))))
    first = contents(publisher.folder)
    draw(publisher)
    assert contents(publisher.folder) == first
    assert b"FontFile2" in first["line.pdf"]


def test_a_failed_or_partial_figure_keeps_the_old_one(project):
    draw(publisher := Publisher("streams", Style()))
    before = contents(publisher.folder)
    with pytest.raises(ValueError, match="nonsense"):
        draw(publisher, r"$\nonsense$")
    draw(publisher.lacking(["ELEC"]))
    assert contents(publisher.folder) == before
    assert contents(project / "figures/partial/streams")["line.png"] != before["line.png"]


def test_partial_items_are_marked_and_replace_nothing(project):
    (project / "analysis/templates").mkdir(parents=True)
    (project / "analysis/templates/page.md").write_text("{{ n }} streams")
    complete, partial = Publisher("streams", Style()), Publisher("streams", Style(), ["ELEC"])
    for publisher, n in [(complete, 10), (partial, 9)]:
        publisher.table("table", pd.DataFrame({"n": [n]}))
        publisher.page("page", n=n)
    assert (complete.folder / "table.csv").read_text() == "n\n10\n"
    assert (project / "analysis/page.md").read_text() == "10 streams"
    assert len(contents(partial.folder)) == 4
    assert all(b"PARTIAL: without ELEC" in text for text in contents(partial.folder).values())


def test_text_stays_text_in_latex():
    assert r"50\%\_\$x $<$b$>$" in latex(pd.DataFrame({"name": ["50%_$x <b>"]}))


def test_text_stays_text_in_headers_and_cells():
    table = pd.DataFrame({"=A1": ["=A1", "-1", "@x"], "[a|b]": ["<b>", "*x*", "a_b\nc"]})
    assert csv(table) == "'=A1,[a|b]\n'=A1,<b>\n-1,*x*\n'@x,\"a_b\nc\"\n"
    assert r"{[}a\textbar{}b]" in latex(table)
    assert all(text in markdown(table) for text in [r"\<b>", r"\*x\*", "a_b c", r"\[a\|b]"])
