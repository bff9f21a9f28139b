"""`watch --why nan` on printed output, and its checker of PyTorch in the hard cases."""

import subprocess
import unittest

from harness import PROGRAM, PYTHON, CheckTest, line_marked


class Printed(CheckTest):
    def watch_printing(self, options, line, **how):
        return self.watch(options, PROGRAM, "prints-setting", settings={"PRINTED": line}, **how)

    def test_a_plain_watch_notes_a_loss_and_gives_the_command(self):
        self.assert_clean(self.watch_printing("", "{'loss': nan, 'epoch': 0.3}"))
        self.assertEqual([each["id"] for each in self.report["findings"]], ["non-finite"])
        self.assertIn(f"gpudoctor watch --why nan -- {PROGRAM}", self.text)

    def test_a_plain_watch_leaves_other_values_alone(self):
        self.watch_printing("", "loss: 0.3, grad_norm: nan, iou: nan")
        self.assertEqual(self.report["findings"], [])

    def test_any_printed_value_counts_when_asked(self):
        for line in "nan", "energy -nan", "t=3 residual=nan", "[0.5, NaN, 1]", "x: nan  y: 2":
            with self.subTest(line):
                self.only(self.watch_printing("--why nan", line), "non-finite")

    def test_a_norm_counts_unless_it_is_a_gradients(self):
        self.only(self.watch_printing("--why nan", "3: residual norm = -nan"), "non-finite")
        for line in "grad norm: nan", "grad/global_norm=nan", "step 3 | loss 2.5 | norm: nan":
            with self.subTest(line):
                self.assert_clean(self.watch_printing("--why nan", line))

    def test_an_infinite_result_counts_unless_a_finite_one_follows(self):
        for lines in (
            "Max error: inf",
            "energy = 3.5\nenergy = -inf\nerror = 0",
            "nanoGPT loss: inf",
        ):
            with self.subTest(lines):
                finding = self.only(self.watch_printing("--why nan", lines), "non-finite")
                self.assertIn("printed an infinite result", finding["summary"])
        for lines in (
            "0 residual: inf\nconverged below tolerance, residual 3.2e-09",
            "0 error: inf, 1 error: 0.1",
            "Initial energy: inf\nFinal energy: +1.25",
            "PSNR mean: inf dB",
            "best error: inf",
            "timeout = inf",
            "error: info",
        ):
            with self.subTest(lines):
                self.assert_clean(self.watch_printing("--why nan", lines))

    def test_words_about_nan_do_not(self):
        for line in "no nan", "found 0 NaN", "has NaN: false", "nan count: 0", "5 nanoseconds":
            with self.subTest(line):
                self.assert_clean(self.watch_printing("--why nan", line))

    def test_output_that_goes_elsewhere_takes_a_rerun(self):
        self.only(
            self.watch_printing("--why nan", "sum = nan", stderr=subprocess.PIPE), "non-finite"
        )
        self.assertEqual(self.runs, 2)

    def test_a_silent_program_is_not_examined(self):
        self.assert_clean(self.watch("--why nan", PROGRAM, "two-readers"), 3)


@unittest.skipUnless(PYTHON.exists(), "scripts/fetch-pythons installs PyTorch")
class PyTorch(CheckTest):
    def origin(self, code, options="--why nan", **how):
        finding = self.only(self.watch_python(options, code, **how), "non-finite")
        self.assertEqual(finding["location"]["line"], line_marked(self.source, "here"), self.text)
        return finding

    def test_a_harmless_nan_in_another_part_of_the_tensor_is_not_blamed(self):
        code = """
            import torch
            table = torch.zeros(2, 4)
            table[0] = torch.full((4,), -1.0).sqrt()
            ratio = table[1] / table[1]  # here
            print(ratio)
        """
        self.assertIn("divides by 0", self.origin(code)["summary"])

    def test_a_value_is_followed_through_many_writes_to_parts(self):
        self.origin("""
            import torch
            table = torch.empty(30, 4)
            for row in range(30):
                table[row] = (torch.ones(4) * (row - 1)).log() if row < 1 else 1  # here
            print(table.sum().item())
        """)

    def test_it_outlasts_an_exception_and_a_wait_for_many_operations(self):
        self.origin("""
            import torch
            x = (torch.ones(3) - 2).sqrt()  # here
            for _ in range(5000):
                x = x + 1
            assert not x.isnan().any()
        """)

    def test_a_backward_pass_stays_in_its_thread_and_names_its_caller(self):
        code = """
            import torch
            weight = torch.zeros(2, requires_grad=True)
            weight.register_hook(lambda _: print("threads", torch._C._is_multithreading_enabled()))
            (weight * 2).sum().backward()
            root = weight.sqrt()  # here
            root.backward(torch.ones(2))  # started
            assert torch._C._is_multithreading_enabled()
            torch.optim.SGD([weight], lr=0.1).step()
        """
        self.origin(code)
        self.assertIn("threads False", self.text)
        self.assertRegex(self.text, rf"started at \S+:{line_marked(self.source, 'started')} ")

    def test_an_exception_that_passes_through_the_checker_keeps_the_users_line(self):
        code = """
            import torch
            message = "CUDA out of memory. Tried to allocate 2.00 GiB."
            torch._assert_async(torch.zeros(()), message)  # here
        """
        finding = self.only(self.watch_python("--why nan", code), "out-of-memory")
        self.assertEqual(finding["location"]["line"], line_marked(self.source, "here"), self.text)

    def test_unset_weights_are_named_as_such(self):
        code = """
            import torch
            weight = torch.nn.Parameter(torch.empty(4))
            weight.detach().numpy()[:] = float("nan")
            (weight * 2).sum().backward()  # here
        """
        self.assertIn("torch.empty", self.origin(code)["fix"])

    def test_a_mask_or_a_constant_counts_once_it_reaches_the_loss(self):
        start = """
            import numpy, torch
            weight = torch.ones(2, requires_grad=True)
        """
        for line, words in (
            ("weight.masked_fill(torch.tensor([True, False]), -torch.inf)", "minus infinity as a"),
            ("weight * float('nan')", "NaN as a number"),
            ("weight * torch.from_numpy(numpy.array([1, -numpy.inf]))", "input data"),
        ):
            code = f"{start}    x = {line}  # here\n            x.sum().backward()"
            self.assertIn(words, self.origin(code)["summary"])

    def test_zero_times_infinity_is_no_mask(self):
        code = """
            import torch
            bias = torch.tensor([0.0, 0.0, 1.0]) * float("-inf")  # here
            (torch.ones(3, requires_grad=True) + bias).softmax(0)[0].backward()
        """
        self.assertIn("0 * inf", self.origin(code)["summary"])

    def test_missing_targets_reach_the_weights_through_nanmean(self):
        code = """
            import torch
            model, target = torch.nn.Linear(2, 1), torch.ones(4, 1)
            target[1] = float("nan")  # here
            ((model(torch.ones(4, 2)) - target) ** 2).nanmean().backward()
            torch.optim.SGD(model.parameters(), lr=0.1).step()
        """
        self.assertIn("pred[valid]", self.origin(code)["fix"])

    def test_a_half_gradient_that_no_scaler_skips(self):
        self.origin("""
            import torch
            x = torch.zeros(4, dtype=torch.float16)
            for _ in range(3):
                x = x.detach().requires_grad_()
                length = (x * x).sum().sqrt()  # here
                x = x - torch.autograd.grad(length, x)[0]
        """)

    def test_a_saved_tensor_is_an_output(self):
        code = """
            import io, torch
            x = torch.full((4,), {}, dtype=torch.float16) * 300  # here
            torch.save([x, torch.tensor(float("inf")), torch.full((4,), -float("inf"))], io.BytesIO())
        """
        self.assertIn("overflows float16", self.origin(code.format(300))["summary"])
        self.assert_clean(self.watch_python("--why nan", code.format(3)))

    def test_a_copy_or_a_saved_score_is_no_output(self):
        code = """
            import copy, io, torch
            counts = torch.tensor([0.0, 2.0])
            copy.copy(counts.reciprocal())
            torch.save({"iou": counts / counts}, io.BytesIO())
        """
        self.assert_clean(self.watch_python("--why nan", code))

    def test_a_meant_minus_infinity_neither_hides_nor_explains_a_nan(self):
        start = "import torch\ntorch.zeros(1).log().item()\n"
        self.origin(start + "x = (-torch.ones(2)).sqrt()  # here\nassert not x.isnan().any()")
        self.assert_clean(self.watch_python("--why nan", start + "print('loss: nan')"), 3)

    def test_minus_infinity_is_an_error_only_if_it_is_printed_as_a_result(self):
        code = """
            import torch
            score = torch.full((200,), 0.01).prod().log()  # here
            print("log-likelihood:", {})
        """
        self.origin(code.format("score.item()"))
        self.assert_clean(self.watch_python("--why nan", code.format("max(score.item(), -99)")))

    def test_running_statistics_count_as_weights(self):
        self.origin("""
            import torch
            norm = torch.nn.BatchNorm1d(1)
            norm(torch.tensor([[3e30], [-3e30]]))  # here
        """)

    def test_a_checkpoint_keeps_the_forward_line_and_the_step(self):
        code = """
            import torch
            from torch.utils.checkpoint import checkpoint

            class Root(torch.nn.Linear):
                def forward(self, x):
                    return (x * self.weight).abs().sqrt()  # here

            model = Root(1, 1)
            optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
            for x in 2.0, 1.0, 0.0:
                x = torch.tensor([[x]], requires_grad=True)
                checkpoint(model, x, use_reentrant=True).sum().backward()
                optimizer.step()
        """
        self.assertIn("step: 3,", str(self.origin(code)["evidence"]))

    def test_a_custom_backward_function_gives_its_own_line(self):
        self.origin("""
            import torch

            class Scaled(torch.autograd.Function):
                forward = staticmethod(lambda context, x: x * 2)
                backward = staticmethod(lambda context, gradient: (gradient * 100).exp())  # here

            weight = torch.ones(2, requires_grad=True)
            Scaled.apply(weight).sum().backward()
            torch.optim.SGD([weight]).step()
        """)

    def test_a_metric_that_is_nan_is_an_error_only_if_it_is_printed(self):
        code = """
            import numpy, torch
            hits, counts = torch.tensor([3.0, 0.0]), torch.tensor([4.0, 0.0])
            scores = [(hit / count).item() for hit, count in zip(hits, counts)]  # here
            print("mean", numpy.MEAN(scores))
        """
        self.assert_clean(self.watch_python("--why nan", code.replace("MEAN", "nanmean")), 3)
        printed = code.replace("MEAN", "mean")
        self.only(self.watch_python("--why nan", printed, stderr=subprocess.PIPE), "non-finite")

    def test_a_step_of_pytorchs_own_optimizer_is_one_operation(self):
        finding = self.origin("""
            import torch
            weight = torch.nn.Parameter(torch.ones(4))
            optimizer = torch.optim.Adam([weight], eps=0)
            (weight * 0).sum().backward()
            optimizer.step()  # here
        """)
        self.assertEqual(finding["summary"], "Adam.step made NaN")
        self.assertIn("eps is above 0", finding["fix"])

    def test_an_optimizer_is_not_blamed_for_its_state_rate_or_sparse_gradient(self):
        start = """
            import torch
            table = torch.nn.Embedding(3, 2, sparse=True, _weight=torch.zeros(3, 2))
            rate, rows = torch.tensor(0.1), torch.tensor([1])
            optimizer = torch.optim.SGD(table.parameters(), rate)
        """
        for mistake in (
            "table(rows).sum().backward(); rate.neg_().sqrt_()",
            "table(rows).abs().sqrt().sum().backward()",
            (
                "optimizer = torch.optim.Adam([weight := table.weight]); weight.sum().backward(); "
                "optimizer.step(); optimizer.state[weight]['exp_avg'].neg_().log_()"
            ),
        ):
            with self.subTest(mistake):
                self.origin(f"{start}    {mistake}  # here\n            optimizer.step()")

    def test_a_closure_and_the_users_own_optimizer_are_checked_inside(self):
        start = """
            import torch
            weight = torch.nn.Parameter(torch.zeros(4))
        """
        self.origin(f"""{start}
            def closure():
                loss = weight.log().sum()  # here
                loss.backward()
                return loss
            torch.optim.SGD([weight], 0.1).step(closure)
        """)
        self.origin(f"""{start}
            class Normalised(torch.optim.SGD):
                @torch.no_grad()
                def step(self):
                    weight.grad /= weight.grad.norm()  # here
                    super().step()
            weight.square().sum().backward()
            Normalised([weight], 0.1).step()
        """)

    def test_checking_goes_on_after_inference_mode_and_a_failed_step(self):
        self.origin("""
            import contextlib, torch
            with torch.inference_mode():
                torch.ones(4).exp()
            weight = torch.nn.Parameter(torch.zeros(4))
            optimizer = torch.optim.SGD([weight], 0.1)
            del optimizer.param_groups[0]["lr"]
            weight.sum().backward()
            with contextlib.suppress(KeyError):
                optimizer.step()
            print(1 / weight)  # here
        """)

    def test_a_module_may_be_a_dataclass(self):
        code = """
            import torch

            class Double(torch.nn.Module):
                __hash__ = None
                forward = lambda self, x: 2 * x

            print(Double()(torch.ones(1)))
        """
        self.assert_clean(self.watch_python("--why nan", code))

    def test_compiled_code_gives_its_own_line(self):
        self.origin("""
            import torch

            @torch.compile(fullgraph=True)
            def normalise(x):
                return x / x.sum()  # here

            print(normalise(torch.zeros(3)))
        """)

    def test_both_questions_give_the_values_a_rerun(self):
        self.origin(
            """
            import torch
            print("loss", torch.zeros(1).log().mul(0).item())  # here
            """,
            "--why nan --why wrong",
        )

    def test_it_changes_no_result(self):
        code = """
            import copy, io, sys, torch
            from torch.nn.attention.flex_attention import flex_attention
            torch.manual_seed(0)
            model = torch.nn.Sequential(torch.nn.Linear(4, 4), torch.nn.BatchNorm1d(4), torch.nn.Dropout())
            optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
            rows = torch.utils.data.DataLoader(torch.randn(8, 4), 4, num_workers=1)
            for x in rows:
                model(x).square().sum().backward()
                optimizer.step()
            saved = io.BytesIO()
            torch.save(copy.deepcopy(model), saved)
            assert b"gpudoctor" not in saved.getvalue()
            assert not any("gpudoctor-" in entry for entry in sys.path)
            q = torch.randn(1, 1, 8, 16)
            with torch.device("meta"):
                torch.nn.Linear(2, 2)(torch.ones(2))
            parts = [
                torch.jit.trace(lambda x: x * 2, x)(x),
                torch.compile(lambda x: x.sin(), backend="eager", fullgraph=True)(x),
                model[0].weight,
                torch.func.vmap(torch.func.grad(lambda x: x.sin().sum()))(x),
                torch.sparse.mm(torch.eye(4).to_sparse(), x),
                torch.fft.rfft(x).abs(),
                flex_attention(q, q, q),
                torch.compile(model, backend="aot_eager")(x),
                torch.linalg.vector_norm(x, float("inf")),
                torch.empty(0, 3).sum(0),
            ]
            print("result", [round(part.sum().item(), 3) for part in parts])
        """

        def result(options):
            self.assert_clean(self.watch_python(options, code))
            return [line for line in self.text.splitlines() if line.startswith("result")]

        self.assertEqual(result("--why nan"), result("") or None)

    def test_a_gpu_error_inside_an_operation_is_not_put_on_the_checker(self):
        code = """
            import ctypes, functools, torch
            driver = ctypes.CDLL("libcuda.so.1")
            context, address = ctypes.c_void_p(), ctypes.c_void_p()
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
            driver.cuCtxSetCurrent(context)
            request = functools.partial(driver.cuMemAlloc_v2, ctypes.byref(address), ctypes.c_size_t(1 << 40))
            library = torch.library.Library("test", "FRAGMENT")
            library.define("take() -> int")
            library.impl("take", request, "CompositeExplicitAutograd")
            raise SystemExit(torch.ops.test.take())  # here
        """
        [finding] = self.watch_python("--why nan", code)
        self.assertEqual(finding["location"]["line"], line_marked(self.source, "here"), self.text)

    def test_a_process_that_is_cut_short_is_no_pass(self):
        self.assert_clean(self.watch_python("--why nan", "import os, torch; os._exit(0)"), 3)
        self.assert_open("finite-values", "did not end in good order")

    def test_jax_gives_the_forward_line_of_a_gradient(self):
        code = """
            import jax, jax.numpy as jnp

            def length(x):
                return jnp.sqrt(jnp.sum(x * x))  # here

            print(jax.grad(length)(jnp.zeros(3)))
        """
        self.assertIn("backward", self.origin(code)["summary"])

    def test_jax_names_input_data_and_says_how_to_look_inside_a_scan(self):
        data = """
            import jax.numpy as jnp, numpy
            print("loss", jnp.asarray(numpy.array([1, numpy.nan]), "float16").sum())  # here
        """
        self.assertIn("input data", self.origin(data)["summary"])
        scan = """
            import jax, jax.numpy as jnp
            def cell(state, x):
                return state, jnp.sqrt(x)  # {}
            print("loss", jax.lax.scan(cell, 0.0, jnp.array([1.0, -1.0]))[1].sum())  # {}
        """
        self.assertIn("JAX_DISABLE_JIT=1", self.origin(scan.format("", "here"))["fix"])
        self.origin(scan.format("here", ""), settings={"JAX_DISABLE_JIT": "1"})

    def test_a_nan_that_jax_discards_is_no_error_and_no_pass(self):
        code = """
            import jax.numpy as jnp
            x = jnp.array([-1.0, 4.0])
            print(jnp.where(x > 0, jnp.sqrt(x), 0))
        """
        self.assert_clean(self.watch_python("--why nan", code), 3)


if __name__ == "__main__":
    unittest.main()
