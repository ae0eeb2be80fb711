"""Written for unittest, with batches of their own, so that `make gpu` runs on a bare host."""

import tempfile
import unittest
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from outlinevec.models.families import recurrent_keys
from outlinevec.models.loading import load_folder
from outlinevec.models.recurrent.cuda_graphs import tensors_of
from outlinevec.models.recurrent.inputs import Layout, to_device
from outlinevec.models.recurrent.learner import RecurrentLearner, new_network
from outlinevec.models.recurrent.speed.measure import paper_settings
from outlinevec.models.recurrent.speed.plain import plain_loss
from outlinevec.models.recurrent.speed.synthetic import synthetic_corpus
from outlinevec.models.recurrent.targets import Batching
from outlinevec.training import loop
from outlinevec.training.checkpoints import Checkpoint
from outlinevec.training.devices import gpu_fault, has_bf16
from outlinevec.training.settings import Schedule


@unittest.skipUnless(torch.cuda.device_count(), "there is no CUDA device")
class OnCuda(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if fault := gpu_fault():
            raise cls.failureException(fault)
        cls.corpus = synthetic_corpus(3000, 32, examples=2000)

    def learner(self, key, **changes):
        settings = replace(paper_settings(key, 32, 64), **changes)
        return RecurrentLearner(key, self.corpus, settings, Schedule(1), 0)

    def test_loss_and_gradients_equal_the_plain_ones_on_the_cpu(self):
        draw = self.corpus.draw("train", np.arange(50))
        for key in recurrent_keys():
            with self.subTest(key):
                network = new_network(key, self.corpus, paper_settings(key, 32, 64))
                plain = plain_loss(network, draw, np.random.default_rng(0))
                expected = [plain, *torch.autograd.grad(plain, list(network.parameters()))]
                batch = network.collate(draw, Batching(np.random.default_rng(0), None, Layout(32)))
                if has_bf16(network.cuda().device):
                    network.train_in(torch.bfloat16)
                fast = network(to_device(batch, network.device)).objective
                found = [fast, *torch.autograd.grad(fast, list(network.parameters()))]
                torch.testing.assert_close(
                    found, expected, atol=2e-3, rtol=2e-2, check_device=False
                )

    def test_a_step_does_not_wait_for_the_gpu(self):
        self.addCleanup(torch.cuda.set_sync_debug_mode, "default")
        for key in recurrent_keys():
            with self.subTest(key):
                torch.cuda.set_sync_debug_mode("default")
                learner = self.learner(key)
                learner.step(1)
                torch.cuda.set_sync_debug_mode("error")
                self.assertTrue(learner.step(2).is_cuda)

    def test_batches_are_pinned(self):
        tensors = tensors_of(self.learner("ours").batches(1))
        self.assertTrue(all(tensor.is_pinned() for tensor in tensors if tensor.numel()))

    def test_graphs_give_the_same_losses(self):
        for key in recurrent_keys():
            with self.subTest(key):
                learners = self.learner(key), self.learner(key, cuda_graphs=True)
                losses = [torch.stack([one.step(n) for n in range(1, 30)]) for one in learners]
                torch.testing.assert_close(*losses, atol=0.02, rtol=0)

    def test_the_loss_never_holds_all_logits(self):
        corpus = synthetic_corpus(100_000, 8, examples=2000)
        settings = replace(paper_settings("ours", 8, 256), softmax_samples=0)
        learner = RecurrentLearner("ours", corpus, settings, Schedule(1), 0)
        logits = len(learner.batches(1).target.shares) * learner.network.classes
        torch.cuda.reset_peak_memory_stats()
        learner.step(1)
        self.assertLess(torch.cuda.max_memory_allocated(), logits)  # a byte each

    def test_a_model_learns_resumes_and_is_saved(self):
        with tempfile.TemporaryDirectory() as scratch:
            checkpoint = Checkpoint(Path(scratch, "state.safetensors"), "a")
            learner = self.learner("cse2", learning_rate=0.01)
            before = learner.dev_loss()
            trained = loop.train(learner, Schedule(60, 3), checkpoint=checkpoint)
            self.assertLess(trained.best.dev_loss, before)
            resumed = self.learner("cse2", learning_rate=0.01)
            self.assertEqual(loop.train(resumed, Schedule(60, 3), checkpoint=checkpoint), trained)
            resumed.embedder().save(Path(scratch, "model"))
            texts = ["w1 w2 w3", "w4"]
            vectors = load_folder(Path(scratch, "model")).encode(texts)
            np.testing.assert_allclose(vectors, learner.embedder().encode(texts), atol=1e-3)

    def test_lack_of_memory_is_named(self):
        with self.assertRaises(loop.OutOfMemory), loop.within_memory("ours"):
            torch.empty(1 << 40, device="cuda")
