"""What later rounds of the pass look at."""

from attributor import parse_module, run_passes


def test_an_unused_pointer_is_seen_far_up_the_call_graph_of_a_large_module():
    layers = "".join(
        f"define void @layer{n + 1}(ptr %p) {{\n  call void @layer{n}(ptr %p)\n  ret void\n}}\n"
        for n in range(100)
    )
    module = parse_module(
        "declare void @effect()\ndefine void @layer0(ptr %p) {\n  %unread = load i32, ptr %p\n"
        f"  call void @effect()\n  ret void\n}}\n{layers}"
    )
    run_passes(module, "attributor")
    assert module.function("layer100").arguments[0].has("readnone")
