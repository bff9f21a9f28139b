"""What the tensors inside PyTorch's pool say about a shortage."""

import json
import unittest

from harness import PythonTest

MIB = 1 << 20
MODEL = """
            from torch.nn.modules.module import Module

            class Model(Module):
                def forward(self, layers, grad):
                    x = None
                    for _ in range(layers):
                        x = torch.Tensor(4, grad, parent=x if grad else None)  {}
                    return x

            torch.set_limit(1024)
            model = Model().cuda(20, 1)
"""


class Growth(PythonTest):
    def test_kept_graphs_are_a_leak_with_its_rate_and_the_limit(self):
        loop = """
            kept = []
            while True:
                batch = torch.Tensor(1)
                kept.append(model(3, True))  # loop
        """
        finding = self.finding(MODEL.format("# here") + loop, "memory-leak")
        self.assertRegex(finding["summary"], r"grow by 1(2|1.9) MiB a step.* 8[34] steps")
        self.assertIn("autograd graph", finding["fix"])
        self.assert_mentions(finding, "each step", "loop")
        self.assertRegex(
            str(finding["evidence"]), r"limit: between 102\d MiB and 1|limit: between 1 GiB"
        )
        self.assertEqual(self.report["errors"], [])

    def test_kept_outputs_are_a_leak_with_another_fix(self):
        loop = """
            kept = [(torch.Tensor(1) and model(3, False)) for _ in range(999)]
        """
        finding = self.finding(MODEL.format("# here") + loop, "memory-leak")
        self.assertIn("result.cpu()", finding["fix"])

    def test_a_tensor_that_is_joined_again_and_again(self):
        code = """
            torch.set_limit(256)
            cat = torch.Tensor
            for size in range(1, 999):
                everything = cat(size)  # here
        """
        self.assertIn("join the list once", self.finding(code, "memory-leak")["fix"])
        finding = self.finding(code.replace("cat", "batch"), "out-of-memory")
        self.assertIn("got larger in every step", finding["summary"])

    def test_growth_to_the_end_of_a_run_is_a_note(self):
        [finding] = self.watch("kept = [torch.Tensor(8) for _ in range(100)]\ntorch.compute()")
        self.assertEqual((finding["id"], finding["severity"]), ("memory-leak", "note"))

    def test_a_cache_that_stays_is_no_leak(self):
        cache = """
            import collections
            torch.set_limit(1024)
            cache = collections.deque(maxlen=100)
            for _ in range(300):
                cache.append(torch.Tensor(8))
        """
        self.assert_healthy(cache)
        self.finding(cache + "    torch.Tensor(300)  # here", "out-of-memory")


class OneStep(PythonTest):
    def test_many_layers_in_one_call_are_activations_and_no_leak(self):
        finding = self.finding(
            MODEL.format("# here") + "            model(999, True)", "out-of-memory"
        )
        self.assertRegex(
            finding["summary"], "under the limit.*activations kept for a backward pass"
        )
        self.assertRegex(finding["fix"], r"^If this is inference.*set_per_process_memory_fraction")

    def test_training_gets_a_smaller_batch_first(self):
        loop = """
            for layers in (100, 100, 100, 100, 100, 999):
                loss = model(layers, True)
                torch.backward()
                del loss
        """
        finding = self.finding(MODEL.format("# here") + loop, "out-of-memory")
        self.assertRegex(finding["fix"], "^Use a smaller batch")

    def test_loading_weights_is_no_leak(self):
        code = MODEL.format("") + "            model.cuda(999, 8)  # here"
        self.assertIn("The model itself", self.finding(code, "out-of-memory")["fix"])

    def test_the_state_of_the_users_own_optimizer_is_no_leak(self):
        code = """
            from torch.optim.optimizer import wrapper

            def step():
                state = [torch.Tensor(8) for _ in range(999)]  # here

            wrapper(step)
        """
        finding = self.finding(MODEL.format("") + code, "out-of-memory")
        self.assertIn("optimizer state", finding["summary"])

    def test_data_that_was_loaded_before_the_first_call_is_no_leak(self):
        code = MODEL.format("# here") + "            data = [torch.Tensor(8) for _ in range(40)]\n"
        self.finding(code + "            model(999, True)", "out-of-memory")
        self.assert_healthy(code + "            model(9, False)")

    def test_an_error_that_was_caught_and_printed_did_not_end_the_program(self):
        code = """
            import sys
            try:
                model(999, True)
            except MemoryError:
                print("CUDA out of memory. Tried to allocate 4.00 MiB. GPU 0", file=sys.stderr)
            torch.compute()
            raise KeyError
        """
        self.assertEqual(
            [each["severity"] for each in self.watch(MODEL.format("") + code)], ["note"]
        )

    def test_a_search_that_catches_the_error_gets_only_a_note(self):
        loop = """
            for layers in (999, 500, 100):
                try:
                    model(layers, True)
                except MemoryError:
                    continue
                torch.compute()
        """
        severities = [finding["severity"] for finding in self.watch(MODEL.format("") + loop)]
        self.assertEqual((severities, self.done.returncode), (["note"], 0))


class Totals(PythonTest):
    def peak(self, name, mib):
        self.watch(f"pool = torch.Tensor(64, real=True)\ndel pool\nx = torch.Tensor({mib})")
        (self.folder / name).write_text(json.dumps(self.report))

    def test_the_totals_are_those_of_the_framework_which_still_gets_every_report(self):
        code = """
            import os
            kept = [torch.Tensor(size) for size in (3, 5, 7)]
            del kept[1]
            print(torch.memory_allocated(), torch.library.torch_reports(), flush=True)
            os._exit(0)
        """
        self.watch(code)
        memory = self.report["memory"]
        self.assertEqual(self.done.stdout, f"{10 * MIB} 4\n")
        self.assertEqual(
            (memory["tensor_last_bytes"], memory["tensor_peak_bytes"]), (10 * MIB, 15 * MIB)
        )

    def test_compare_gates_on_the_tensors_and_not_on_the_pool(self):
        self.peak("a.json", 100)
        self.peak("b.json", 150)
        done = self.gpudoctor("compare", "a.json", "b.json", "--threshold=memory=10%")
        self.assertEqual(done.returncode, 1, done.stdout)
        self.assertIn("peak memory in use", done.stdout)

    def test_compare_says_when_it_cannot_see_inside_a_pool(self):
        self.peak("a.json", 100)
        self.report["memory"] = {"peak_bytes": 64 * MIB, "unseen_pools": ["XLA"]}
        (self.folder / "b.json").write_text(json.dumps(self.report))
        done = self.gpudoctor("compare", "b.json", "b.json", "--threshold=memory=10%")
        self.assertIn("cannot see inside the pool of XLA", done.stdout)


if __name__ == "__main__":
    unittest.main()
