import csv
import re
import tarfile

import numpy as np
import pytest
from playwright.sync_api import expect

import foldsift
from tests.reduction.decoys import folds, write_inputs, write_pdb

HOSTILE = "<img src=x onerror=alert(1)>&amp;\"'"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def choose(page, kind, group="Structures"):
    tab = page.get_by_role("navigation", name=group).get_by_role("link", name=kind, exact=True)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")


def give(page, slot, files):
    page.locator(f"#field-{slot}").set_input_files(files)


def named(name, content):
    return {"name": name, "mimeType": "text/plain", "buffer": content}


def expect_state(page, state):
    expect(page.locator(".about .badge")).to_have_text(re.compile(f"{state}|failed"))
    assert page.locator(".about .badge").inner_text() == state, page.locator("main").inner_text()


def saved(page, button, folder):
    with page.expect_download() as started:
        press(page, button)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def only_job(user):
    (job,) = user.ok("GET", "/v1/jobs")["items"]
    return job


@pytest.fixture
def made(tmp_path):
    write_inputs(tmp_path)
    return tmp_path


@pytest.fixture(params=["real", "made"])
def inputs(request):
    if request.param == "made":
        folder = request.getfixturevalue("made")
        return folder / "decoys.pdb", folder / "native.pdb", "reduced.pdb"
    folder = request.getfixturevalue("data") / "ensembles" / "rosetta_1py6_membrane"
    return folder / "BRD4A_mem_abrlx_01.out.gz", folder / "native.pdb", "reduced.out"


def test_from_signing_in_to_downloading_the_subset(page, user, inputs, tmp_path):
    structures, native, kept_file = inputs
    give(page, "structures", structures)
    give(page, "native", native)
    page.get_by_label("Keep", exact=True).fill("12")
    press(page, "Run")
    expect_state(page, "succeeded")

    whole = foldsift.read(structures)
    report = page.frame_locator("iframe")
    expect(report.get_by_role("heading", level=1)).to_contain_text(f"Kept 12 of {len(whole)} members")
    expect(report.get_by_role("img", name="USR distance against lRMSD")).to_be_visible()
    subset = foldsift.read(saved(page, f"Download {kept_file}", tmp_path))
    assert subset.ca == pytest.approx(whole.ca[foldsift.reduce(whole, keep=12).kept], abs=1e-3)
    assert only_job(user)["params"] == {"keep": 12}
    with page.context.expect_page() as opened:
        press(page, "Open the report")
    expect(opened.value).to_have_title(re.compile("Kept 12"))


def test_a_folder_is_read_as_the_command_line_reads_it(page, tmp_path):
    (folder := tmp_path / "models").mkdir()
    for number, ca in enumerate(folds(12)[0]):
        write_pdb(folder / f"m{number}.pdb", ca[None])
    write_pdb(folder / "native.pdb", ca[None])
    write_pdb(folder / f"m99{'é' * 70}.pdb", ca[None])
    (folder / ".git").mkdir()
    (folder / ".git" / "config").write_text("private")
    (folder / "notes.txt").write_text("Made on Tuesday.")
    (folder / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
    page.locator("input[webkitdirectory]").set_input_files(folder)
    press(page, "Run")
    expect_state(page, "succeeded")

    expect(page.frame_locator("iframe").locator("footer")).to_contain_text("notes.txt")
    with saved(page, "Download members.csv", tmp_path).open() as file:
        assert [row["name"] for row in csv.DictReader(file)] == foldsift.read(folder).names.tolist()
    page.get_by_text(re.compile(r"All \d+ files")).click()
    with tarfile.open(saved(page, "Download all as tar", tmp_path)) as archive:
        assert "members.csv" in archive.getnames()
        assert b".git" not in archive.extractfile("summary.json").read()


def test_errors_stand_beside_their_field_and_files_go_up_once(page, made, errors):
    uploads = []
    page.on("request", lambda sent: sent.method == "POST" and "uploads" in sent.url and uploads.append(sent))
    press(page, "Run")
    expect(page.locator("#field-structures-error")).to_have_text("Add a file.")

    give(page, "structures", made / "decoys.pdb")
    page.get_by_label("Keep", exact=True).fill("a few")
    press(page, "Run")
    expect(page.locator("#field-keep-error")).to_contain_text("'a few' is neither a count")
    expect(page.get_by_label("Keep", exact=True)).to_be_focused()

    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("5")
    expect(page.locator("#field-k")).to_be_hidden()
    page.get_by_text("Advanced options").click()
    page.locator("#field-k").fill("3")
    page.get_by_text("Advanced options").click()
    press(page, "Run")
    expect(page.locator("#field-k-error")).to_be_visible()
    expect(page.locator("#field-k-error")).to_contain_text("k is an option of kmeans")
    assert len(uploads) == 1
    assert ["422" in error for error in errors] == [True, True]
    errors.clear()


def test_a_job_shows_progress_and_can_be_cancelled_retried_and_deleted(page, user, tmp_path):
    choose(page, "Drill")
    page.get_by_label("Gate").fill(str(tmp_path / "gate"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Waiting at the gate")
    press(page, "Cancel")
    expect_state(page, "cancelled")

    (tmp_path / "gate").touch()
    press(page, "Retry")
    expect_state(page, "succeeded")
    press(page, "Share")
    expect(page.get_by_role("button", name="Stop sharing")).to_be_visible()
    assert only_job(user)["shared"]
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Delete")
    expect(page.get_by_role("heading", name="No jobs yet")).to_be_visible()


def test_a_bad_file_fails_with_its_name_as_text_and_its_form_comes_back(page):
    give(page, "structures", named(f"{HOSTILE}.pdb", b"not a structure"))
    page.get_by_label("Method").select_option("gromos")
    press(page, "Run")
    expect_state(page, "failed")
    expect(page.locator(".card .error").first).to_contain_text(HOSTILE)
    follow(page, "Edit and rerun")
    expect(page.locator(".chosen").first).to_contain_text(HOSTILE)
    expect(page.get_by_label("Method")).to_have_value("gromos")
    follow(page, "Jobs")
    expect(page.get_by_role("row").last).to_contain_text(HOSTILE)
    expect(page.locator("main img")).to_have_count(0)


def test_a_dropped_ensemble_is_browsed_viewed_downloaded_and_reduced(page, made):
    follow(page, "Ensembles")
    expect(page.get_by_role("heading", name="No ensembles yet")).to_be_visible()
    follow(page, "Import files")
    expect(page.locator(".tabs [aria-current]")).to_have_text("Import")
    carry = (
        "([text, name]) => { const d = new DataTransfer(); d.items.add(new File([text], name)); return d }"
    )
    dropped = page.evaluate_handle(carry, [(made / "decoys.pdb").read_text(), f"{HOSTILE}.pdb"])
    page.locator(".drop").first.dispatch_event("drop", {"dataTransfer": dropped})
    give(page, "scores", made / "scores.csv")
    press(page, "Run")
    expect_state(page, "succeeded")
    follow(page, "Browse the ensemble")

    by_score = np.argsort(np.loadtxt(made / "scores.csv", skiprows=1), kind="stable")
    indices = page.locator("tbody td:first-child")
    expect(indices).to_have_text([str(index) for index in by_score[:15]])
    press(page, "Next")
    expect(indices).to_have_text([str(index) for index in by_score[15:30]])
    press(page, "Index")
    expect(indices.first).to_have_text("0")
    expect(page.locator("tbody tr").first).to_contain_text(HOSTILE)

    name = page.locator("tbody button").nth(3)
    name.click()
    expect(page.locator("h2")).to_have_text(name.inner_text())
    before = page.locator(".stage").screenshot()
    page.locator(".stage").press("ArrowLeft")
    page.locator(".stage").blur()
    assert page.locator(".stage").screenshot() != before
    expect(page.locator("main img")).to_have_count(0)

    page.get_by_label("Format").select_option("cif")
    assert len(foldsift.read(saved(page, "Download", made))) == 120
    follow(page, "Reduce")
    press(page, "Run")
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("Kept 12 of 120")
    expect(page.frame_locator("iframe").locator("td", has_text=HOSTILE).first).to_be_visible()


def test_a_selection_and_its_rerun_use_the_chosen_clusters(page, site, user, made):
    with foldsift.Client(site.url, user.token) as client:
        client.cluster(client.read(made / "decoys.pdb", scores=made / "scores.csv"), k=3).wait()
        choose(page, "Select")
        press(page, "Add from the server")
        for keep in "9", "6":
            page.get_by_label("Keep", exact=True).fill(keep)
            press(page, "Run")
            expect_state(page, "succeeded")
            summary = next(iter(client.jobs())).summary
            assert (summary["method"], summary["clustering"]["k"]) == ("kmeans", 3)
            follow(page, "Edit and rerun")


def test_pasted_sequences_are_clustered_into_families(page, tmp_path):
    rng, letters = np.random.default_rng(0), list("ACDEFGHIKLMNPQRSTVWY")
    founders = rng.choice(letters, (2, 120))
    kin = np.where(
        rng.random((12, 120)) < 0.1, rng.choice(letters, (12, 120)), np.repeat(founders, 6, axis=0)
    )
    choose(page, "Cluster", "Families")
    page.locator("textarea").fill("".join(f"><b>{i}\n{''.join(row)}\n" for i, row in enumerate(kin)))
    press(page, "Run")
    expect_state(page, "succeeded")

    expect(page.get_by_role("cell", name="<b>0", exact=True).first).to_be_visible()
    with saved(page, page.locator("button.primary").inner_text(), tmp_path).open() as file:
        clusters = [row["cluster"] for row in csv.DictReader(file, delimiter="\t")]
    assert clusters == [clusters[0]] * 6 + [clusters[-1]] * 6
    assert clusters[0] != clusters[-1]


def test_a_pasted_sequence_is_folded(page, user):
    choose(page, "Generate")
    page.locator("textarea").fill("mlsdedfkav fgmtrsafan\nlplwkqqnlk")
    page.locator("#field-n").fill("30")
    press(page, "Run")
    expect_state(page, "succeeded")
    follow(page, "Browse the ensemble")
    expect(page.locator("p.about")).to_have_text("30 members · 30 residues")
    expect(page.locator(".stage canvas")).to_be_visible()
    assert user.ok("GET", "/v1/uploads")["items"] == []


def test_a_wrong_token_is_refused_and_signing_out_forgets_the_right_one(page, errors):
    page.reload()
    press(page, "Sign out")
    page.reload()
    page.get_by_label("Token").fill("wröng")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_have_text("The server does not know this token.")
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert "401" in errors.pop()
