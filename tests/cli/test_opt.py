import re
from pathlib import Path

import pytest

LEAF = "; a comment\ndefine void @f() {\n  ret void\n}\n"


def target_lines(text):
    return sorted(re.findall(r"^target .*", text, re.M))


@pytest.mark.parametrize(
    "flags", ["", "-S -", "-passes=verify", "--passes verify", "-p verify --S", "-- -"]
)
def test_what_no_pass_changes_comes_back_byte_for_byte(cli, flags):
    assert cli(f"opt {flags}", LEAF) == (0, LEAF, "")


def test_the_attributor_writes_what_llvm_accepts(cli, demo, llvm):
    cli(f"opt -passes=attributor {demo} -o out.ll")
    printed = llvm.verify(Path("out.ll").read_text(), 19)
    assert re.search(r"Attrs:.* nounwind .*\ndefine .*in_credit", printed)
    assert not re.search(r"Attrs:.* nounwind .*\ndefine .*transfer", printed)


def test_a_file_may_be_its_own_output(cli):
    Path("f.ll").write_text(LEAF)
    cli("opt -passes=internalize f.ll -o f.ll")
    assert Path("f.ll").read_text() == LEAF.replace("define", "define internal")


def test_bitcode_by_the_name_of_the_output_unless_text_is_asked_for(cli, llvm):
    llvm.need("llvm-as-22", "llvm-dis-22")
    cli("opt -o f.bc", LEAF)
    assert Path("f.bc").read_bytes().startswith(b"BC")
    assert "define void @f()" in cli("opt f.bc").out
    cli("opt -S -o f.bc", LEAF)
    assert Path("f.bc").read_text() == LEAF


def test_a_switch_takes_a_value_and_the_last_one_wins(cli):
    assert cli("opt -disable-output", LEAF).out == ""
    assert cli("opt -disable-output --disable-output=false", LEAF).out == LEAF


def test_reprint_does_not_use_the_kept_text(cli):
    assert "  ret void\n" in cli("opt --reprint", "define void @f() { ret    void }").out


def test_a_flag_of_a_pass_is_accepted_though_the_pass_does_not_run(cli):
    assert cli("opt -passes=verify -internalize-public-api-list f", LEAF).out == LEAF


def test_a_repeated_list_flag_adds_up(cli):
    text = "@a = global i8 0\n@b = global i8 0\n@c = global i8 0\n"
    keep = "-internalize-public-api-list"
    out = cli(f"opt -passes=internalize {keep}=a {keep}=c", text).out
    assert out == text.replace("@b =", "@b = internal")


def test_closed_world_lets_a_weak_body_be_trusted(cli):
    weak = "define weak void @f() {\n  ret void\n}\n"
    assert "nounwind" not in cli("opt -passes=attributor", weak).out
    assert "nounwind" in cli("opt -passes=attributor --closed-world", weak).out


def test_skipping_everything_for_optnone_is_said_once(cli):
    text = "define void @f() noinline optnone {\n  ret void\n}\n"
    outcome = cli("opt -passes=attributor,attributor", text)
    assert outcome.out == text
    assert outcome.err.count("-disable-O0-optnone") == 1


TRIPLES = """
    x86_64-linux-gnu x86_64-apple-macosx x86_64-pc-windows-msvc i686-pc-linux-gnu
    aarch64-linux-gnu arm64-apple-macosx aarch64-pc-windows-msvc armv7-linux-gnueabihf
    riscv32 riscv64-linux-gnu powerpc64le-linux-gnu s390x-linux-gnu wasm32 wasm64
    nvptx nvptx64-nvidia-cuda amdgcn-amd-amdhsa amdgcn-- amdgcn--amdhsa amdgcn-amd- r600
""".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("version", "triples"), [(22, [*TRIPLES, "spirv64"]), (19, TRIPLES), (16, ["amdgcn"])]
)
def test_a_triple_gives_the_layout_that_opt_gives(cli, llvm, version, triples):
    for triple in triples:
        ours = cli(f"opt -mtriple={triple} --llvm-version={version}", LEAF).out
        theirs = llvm.run(f"opt-{version}", "-S", f"-mtriple={triple}", stdin=LEAF)
        assert target_lines(ours) == target_lines(theirs)


def test_a_stated_layout_beats_the_triple_and_the_flag_beats_both(cli):
    text = 'target datalayout = "e-p:16:16"\n' + LEAF
    assert 'datalayout = "e-p:16:16"' in cli("opt -mtriple=amdgcn", text).out
    assert 'datalayout = "A5"' in cli("opt -mtriple=amdgcn -data-layout=A5", text).out


def test_the_module_s_own_triple_gives_a_layout_only_to_a_pass_that_may_need_it(cli):
    text = 'target triple = "amdgcn-amd-amdhsa"\n' + LEAF
    assert cli("opt -passes=verify", text).out == text
    assert "-A5-" in cli("opt -passes=internalize", text).out


def test_a_target_with_no_known_layout_gets_a_warning(cli):
    outcome = cli("opt -mtriple=avr", LEAF)
    assert target_lines(outcome.out) == ['target triple = "avr"']
    assert "-data-layout" in outcome.err


def test_processor_flags_mean_what_they_mean_to_opt(cli, llvm):
    text = 'declare void @g()\ndefine void @f() "target-cpu"="gfx90a" "target-features"="+sramecc" {\n  ret void\n}\n'
    flags = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -mattr=xnack,-cumode -mattr=+dpp"
    theirs = llvm.run("opt-22", "-S", *flags.split(), stdin=text)
    assert llvm.verify(cli(f"opt {flags}", text).out) == theirs


@pytest.mark.parametrize("lead", ["", "\ufeff"])
def test_a_module_of_which_nothing_is_left_can_be_read_again(cli, lead):
    left = cli("opt -passes=attributor", lead + "define internal void @f() {\n  ret void\n}\n").out
    assert "@f" not in left
    assert cli("opt -passes=attributor", left).out == left
