"""Figures 1 and 2: flow charts of GMM-VRD as it is implemented."""

from itertools import pairwise

from matplotlib.figure import Figure

from driftmix_study.streams.flowchart import FlowChart
from driftmix.drawing.style import BLUE, GREEN, GREY, ORANGE, Style


def figure_1(style: Style) -> Figure:
    figure = style.page(0.52)
    chart = FlowChart(figure.subplots(), width=0.74)

    chart.region((0, 0), (0, 3.4), "1  Model creation", BLUE)
    window = chart.box((0, 3.4), "Window of\nlabelled rows")
    train = chart.box((0, 1.7), "Train the GMM\n(Figure 2)")
    prime = chart.box((0, 0), "Prime the\ndrift detector")

    chart.region((1, 0), (4, 0), "2  Online classification", GREY)
    row = chart.box((1, 0), "Next row")
    gmm = chart.box((2, 0), "Most probable\nGaussian")
    output = chart.box((3, 0), "Output its class")
    label = chart.box((4, 0), "True label arrives")

    chart.region((1, 1.2), (4, 2.1), "3  Virtual drift", GREEN)
    error = chart.decision((4, 1.2), "Error?")
    near = chart.decision((3, 1.2), "Gaussian of the\nclass nearby?")
    update = chart.box((2, 1.2), "Update it")
    create = chart.box((2, 2.1), "Create one")
    remove = chart.box((1, 1.2), "Remove light\nGaussians")

    chart.region((1, 3.4), (4, 4.3), "4  Real drift", ORANGE)
    monitor = chart.box((4, 3.4), "Monitor the\nerror rate")
    drift = chart.decision((3, 3.4), "Drift level?")
    fill = chart.box((2, 3.4), "Collect $m$\nnew rows")
    join = chart.box((1, 3.4), "Add the\nwarning rows")
    warning = chart.decision((3, 4.3), "Warning level?")
    keep = chart.box((2, 4.3), "Keep the row")
    forget = chart.box((4, 4.3), "Drop the\nwarning rows")

    for start, end in pairwise([fill, join, window, train, prime, row, gmm, output, label, error]):
        chart.arrow(start, end)
    for start, end in [(error, near), (near, update), (drift, fill), (warning, keep)]:
        chart.arrow(start, end, label="yes")
    for start, end in [(error, monitor), (drift, warning), (warning, forget)]:
        chart.arrow(start, end, label="no")
    chart.arrow(near, (3, 2.1), create, label="no")
    chart.arrow(update, remove)
    chart.arrow(create, (1.2, 2.1), (1.2, 1.2))
    chart.arrow(remove, (1, 2.68), (3.8, 2.68), (3.8, 3.4))
    chart.arrow(monitor, drift)
    chart.arrow(keep, (1, 4.3), join)
    return figure


def figure_2(style: Style) -> Figure:
    figure = style.page(0.27)
    chart = FlowChart(figure.subplots(), width=0.74)

    chart.region((0, 0), (4, 0), "Pre-processing", BLUE)
    data = chart.box((0, 0), "Window of\nlabelled rows")
    hardness = chart.box((1, 0), "kDN of each row")
    cleaned = chart.box((2, 0), "Drop rows with\nkDN > 0.75")
    split = chart.box((3, 0), "Split by class")
    each = chart.box((4, 0), "Next class,\n$K = 1$")

    chart.region((0, 1.2), (4, 1.5), "Model selection", GREEN)
    em = chart.box((4, 1.2), "EM with $K$\nGaussians")
    store = chart.box((3, 1.2), "Store the model")
    done = chart.decision((2, 1.2), r"$K = K_\mathrm{max}$?")
    choose = chart.box((1, 1.2), "Choose the\nlowest AIC")
    final = chart.box((0, 1.2), "Add it to the\nfinal model")

    for start, end in pairwise([data, hardness, cleaned, split, each, em, store, done]):
        chart.arrow(start, end)
    chart.arrow(done, choose, label="yes")
    chart.arrow(done, (2, 1.8), (4, 1.8), em, label="no: add 1 to $K$")
    chart.arrow(choose, final)
    chart.arrow((0.2, 1.2), (0.2, 0.53), (3.8, 0.53), (3.8, 0))
    return figure
