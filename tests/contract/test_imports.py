"""A reader of replies/ can take its modules in one order."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_in_replies_leads_back():
    """Imports inside a function or under TYPE_CHECKING count too."""
    graph = grimp.build_graph("promptreg", cache_dir=None)
    modules = graph.find_descendants("promptreg.replies")
    imports = {name: graph.find_modules_directly_imported_by(name) & modules for name in modules}
    order = list(TopologicalSorter(imports).static_order())  # raises CycleError, which names one
    assert order.index("promptreg.replies.request") < order.index("promptreg.replies.replies")
