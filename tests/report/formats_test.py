"""What each format says of the sample reports."""

import importlib.util
import json
import re
import unittest

import readers
from readers import read_html, read_json, read_junit, read_markdown, read_sarif, result_of

# The verdict with --fail-on error, warning and never.
PASSES, FAILS, UNSEEN = "passed", "failed", "not examined"
VERDICTS = {
    **dict.fromkeys(["healthy", "ignored", "fixed", "profile", "replay"], (PASSES,) * 3),
    **dict.fromkeys(["probe", "improved"], (PASSES,) * 3),
    **dict.fromkeys(["warning", "machines"], (PASSES, FAILS, PASSES)),
    **dict.fromkeys(["twice", "log", "regressed"], (FAILS, FAILS, PASSES)),
    **dict.fromkeys(["fault", "exited", "slower", "sweep", "long-sweep"], (FAILS,) * 3),
    **dict.fromkeys(["skipped", "unexamined"], (UNSEEN,) * 3),
}


class Samples(unittest.TestCase):
    def setUp(self):
        self.folder = readers.write_samples(self)


class EveryFormat(Samples):
    def test_verdicts_follow_the_gate(self):
        self.assertEqual({path.stem for path in self.folder.iterdir()}, set(VERDICTS))
        for column, fail_on in enumerate(["error", "warning", "never"]):
            folder = readers.write_samples(self, fail_on)
            for name, verdicts in VERDICTS.items():
                with self.subTest(name=name, fail_on=fail_on):
                    verdict = verdicts[column]
                    self.assertEqual(readers.junit_fails(folder / f"{name}.xml"), verdict != PASSES)
                    for page in (
                        read_html(folder / f"{name}.html"),
                        read_markdown(folder / f"{name}.md"),
                    ):
                        self.assertRegex(page.text, rf"^gpudoctor \w+: {verdict} ")
                    (invocation,) = read_sarif(folder / f"{name}.sarif")["invocations"]
                    self.assertEqual(invocation["executionSuccessful"], verdict != UNSEEN)

    def test_only_a_clean_pass_is_green(self):
        for name, tone in {"healthy": "good", "warning": "warning", "machines": "warning"}.items():
            page = (self.folder / f"{name}.html").read_text("utf-8")
            self.assertIn(f'<header class="{tone}">', page)

    def test_an_ignored_finding_shows_as_ignored(self):
        for extension in "txt", "html":
            self.assertIn(
                "ignored[illegal-address]",
                (self.folder / f"ignored.{extension}").read_text("utf-8"),
            )
        self.assertIn("ignored[illegal-address]", read_markdown(self.folder / "ignored.md").text)
        self.assertTrue(read_json(self.folder / "ignored.json")["findings"][0]["ignored"])
        (skipped,) = read_junit(self.folder / "ignored.xml")[0].result
        self.assertRegex(skipped.message, "^ignored: blur")
        (result,) = read_sarif(self.folder / "ignored.sarif")["results"]
        self.assertIn("ignored", result["suppressions"][0]["justification"])

    def test_a_replay_and_a_profile_are_never_taken_for_a_plain_run(self):
        for extension in set(readers.EXTENSIONS) - {"json"}:
            for name, words in ("replay", "Nothing ran on this"), ("profile", "GTX 480"):
                self.assertIn(words, (self.folder / f"{name}.{extension}").read_text("utf-8"))

    def test_pages_show_history_sweeps_fixes_and_differences(self):
        wanted = {
            "fault": ["src/my blur.cu:41", "not finished blur(float*, int) 1 37 96", "5.68 GiB"],
            "fixed": ["before: as-reported after: one-context", "a call 120 ms 0.1 ms"],
            "sweep": ["Starts to fail at size=7", "7 failed: context-leak 107 ms"],
            "regressed": ["New error[illegal-address]", "Cured", "ignored[serial-kernel]"],
            "machines": ["driver node3, node9 550.54 580.159"],
            "probe": ["node7", "unknown kernel log not readable"],
        }
        for name, phrases in wanted.items():
            for page in (
                read_html(self.folder / f"{name}.html"),
                read_markdown(self.folder / f"{name}.md"),
            ):
                for phrase in phrases:
                    self.assertIn(phrase, page.text)


class Json(Samples):
    def test_every_kind_follows_the_schema(self):
        reports = {name: read_json(self.folder / f"{name}.json") for name in VERDICTS}
        self.assertEqual(reports["probe"]["host"], "node7")
        self.assertEqual(reports["profile"]["profile"]["name"], "GeForce GTX 480")
        fault = reports["fault"]
        self.assertEqual(fault["program"], ["./app", "two words"])
        self.assertEqual(fault["free_memory"][0], {"ms": 0, "free_bytes": 13 << 30})
        self.assertEqual([launch["finished"] for launch in fault["last_launches"]], [True, False])
        differences = reports["regressed"]["differences"]
        ids = [differences[key][0]["id"] for key in ("new", "cured", "unchanged")]
        self.assertEqual(ids, ["illegal-address", "context-leak", "serial-kernel"])

    def test_a_sweep_keeps_every_point(self):
        for name, wanted in {"long-sweep": (1000, 701, True), "sweep": (12, 7, False)}.items():
            sweep = read_json(self.folder / f"{name}.json")["scenarios"][0]["variants"][0]["sweep"]
            self.assertEqual(
                (len(sweep["points"]), sweep["first_failure"], sweep["monotonic"]), wanted
            )


class Junit(Samples):
    def results(self, name):
        return [(case.name, result_of(case)) for case in read_junit(self.folder / f"{name}.xml")]

    def test_what_was_not_examined_is_no_pass(self):
        self.assertEqual(self.results("skipped"), [("examined", "Error"), ("big", "Skipped")])
        self.assertEqual(self.results("unexamined"), [("examined", "Error")])

    def test_each_variant_is_a_case(self):
        self.assertEqual(self.results("fixed"), [("as-reported", "Pass"), ("one-context", "Pass")])

    def test_names_are_not_repeated(self):
        self.assertEqual(len(set(self.results("twice"))), 2)

    def test_a_failure_holds_the_diagnosis(self):
        (failure,) = read_junit(self.folder / "log.xml")[0].result
        self.assertIn("25 CUDA contexts", failure.message)
        self.assertIn("outside the loop", failure.text)


class Sarif(Samples):
    def results(self, name):
        return read_sarif(self.folder / f"{name}.sarif")["results"]

    def test_a_result_has_its_place(self):
        fault, slow = self.results("fault")
        place = fault["locations"][0]["physicalLocation"]
        self.assertEqual(
            place["artifactLocation"], {"uri": "src/my%20blur.cu", "uriBaseId": "%SRCROOT%"}
        )
        self.assertEqual(place["region"], {"startLine": 41})
        self.assertEqual((slow["level"], readers.uris_of(slow)), ("warning", ["app"]))

    def test_any_path_becomes_a_uri(self):
        uris = {
            "/src/a#b?.cu": "file:///src/a%23b%3F.cu",
            "//src/./x/../a.cu": "file:///src/a.cu",
            "C:\\My Files\\a.cu": "file:///C:/My%20Files/a.cu",
            "\\\\server\\share\\a.cu": "file://server/share/a.cu",
            "src\\a.cu": "src/a.cu",
            "javascript:é%": "javascript%3A%C3%A9%25",
        }
        for path, uri in uris.items():
            run = read_sarif(readers.write_samples(self, full_of=path.encode()) / "full.sarif")
            self.assertEqual(readers.uris_of(run["results"][0]), [uri])

    def test_a_comparison_gives_baseline_states_and_drops_what_is_cured(self):
        states = {result["ruleId"]: result["baselineState"] for result in self.results("regressed")}
        self.assertEqual(states, {"illegal-address": "new", "serial-kernel": "unchanged"})

    def test_what_a_scenario_expects_raises_no_alert(self):
        self.assertEqual([len(result["suppressions"]) for result in self.results("fixed")], [1])

    @unittest.skipUnless(importlib.util.find_spec("sarif_om"), "needs python3-sarif-python-om")
    def test_the_object_model_takes_every_sample(self):
        """Its classes are generated from the schema, and refuse unknown and missing members."""
        model = importlib.import_module("sarif_om")
        classes = {
            "driver": "ToolComponent",
            "rules": "ReportingDescriptor",
            "help": "MultiformatMessageString",
            "toolExecutionNotifications": "Notification",
        }

        def load(key, value):
            if isinstance(value, list):
                return [load(key, item) for item in value]
            if not isinstance(value, dict) or key == "properties":
                return value
            kind = getattr(model, classes.get(key) or key[0].upper() + key[1:].removesuffix("s"))
            names = {
                field.metadata["schema_property_name"]: field.name for field in kind.__attrs_attrs__
            }
            return kind(**{names[name]: load(name, member) for name, member in value.items()})

        for name in VERDICTS:
            log = load("sarifLog", json.loads((self.folder / f"{name}.sarif").read_bytes()))
            self.assertTrue(re.fullmatch(r"\d+\.\d+\.\d+", log.runs[0].tool.driver.version))


if __name__ == "__main__":
    unittest.main()
