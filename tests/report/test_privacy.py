import pytest

from niyet.report.privacy import without_folders, without_paths


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("can't read /home/Ada Kaya/a/rows.csv: denied", "can't read ./rows.csv: denied"),
        ("copied /a/b/c to ~/d/e", "copied ./c to ./e"),
        (r"'C:\\Users\\ada\\m.bin' or \\server\share\x", "'./m.bin' or ./x"),
        ("table=file:///home/ada/x", "table=./x"),
    ],
)
def test_a_message_keeps_the_last_part_of_a_path(text, shown):
    assert without_folders(text) == shown


def test_other_slashes_stay():
    text = "see https://example.org/a/b, org/model/v2, ../a/b, 3/4/5 and a / b / c"
    assert without_folders(text) == text
    assert without_paths({"payload": "/greet"}) == {"payload": "/greet"}


def test_a_key_that_names_a_path_loses_any_absolute_one():
    config = {"checkpoint": ["/weights", "org/model"], "dataset": "hf:/home/ada/rows"}
    assert without_paths(config) == {
        "checkpoint": ["./weights", "org/model"],
        "dataset": "hf:./rows",
    }
