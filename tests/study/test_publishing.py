import pandas as pd
import pytest

from driftmix.drawing.style import Style
from driftmix.drawing.markup import csv, latex, markdown
from driftmix_study.pipeline.project import read_params
from driftmix_study.pipeline.publishing import Publisher


def drawing():
    figure = Style(**read_params("style")).apply().column(0.5)
    figure.subplots().plot([0, 1])
    return figure


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_rerun_gives_the_same_bytes_with_embedded_fonts(project):
    publisher = Publisher("streams")
    publisher.figure("line", drawing())
    first = contents(publisher.folder)
    publisher.figure("line", drawing())
    assert contents(publisher.folder) == first
    assert b"FontFile2" in first["line.pdf"]


def test_a_failed_write_keeps_the_old_figure(project):
    publisher, broken = Publisher("streams"), drawing()
    publisher.figure("line", drawing())
    before = contents(publisher.folder)
    broken.text(0, 0, r"$\nonsense$")
    with pytest.raises(ValueError, match="nonsense"):
        publisher.figure("line", broken)
    assert contents(publisher.folder) == before


def test_partial_items_are_marked_and_replace_nothing(project):
    (project / "analysis/templates").mkdir(parents=True)
    (project / "analysis/templates/page.md").write_text("{{ n }} streams")
    complete, partial = Publisher("streams"), Publisher("streams", ["ELEC"])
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
