import graphlib

import grimp


def test_no_module_imports_itself_through_others_even_lazily():
    graph = grimp.build_graph("niyet", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 200
