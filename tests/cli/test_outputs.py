import pytest


@pytest.mark.parametrize("command", ["extract", "links"])
@pytest.mark.parametrize("flag", ["--items", "--graph", "--entity-names", "--interactions"])
def test_no_input_is_written_over(run, tmp_path, command, flag):
    (given := tmp_path / "given.csv").write_text("kept")
    done = run(command, tmp_path / "reviews.csv", flag, given, "--out", given, succeeds=False)
    assert "is an input" in done.stderr
    assert given.read_text() == "kept"
