"""PyTorch tensors in and out. These run only when named: `pytest tests/torch`."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import warpcluster as wc
from warpcluster.backends.select import Placement
from warpcluster.data.arrays import adopt


@pytest.fixture(params=["cpu", "cuda"][: 1 + torch.cuda.is_available()])
def device(request):
    return torch.empty(0, device=request.param).device


def host(tensor, device):
    assert (type(tensor), tensor.device, tensor.requires_grad) == (torch.Tensor, device, False)
    return tensor.cpu().numpy()


def test_a_tensor_reaches_the_fast_kernels_with_no_copy(device):
    X = torch.zeros(3, 2, device=device)
    view = adopt(X)
    X += 1
    assert view.sum() == 6
    assert Placement().open(view).name == device.type


@pytest.mark.parametrize(
    "kind", [torch.float64, torch.float32, torch.float16, torch.bfloat16, torch.int32]
)
def test_results_come_back_as_tensors(device, rng, kind):
    values = rng.integers(0, 50, (8, 40)).T
    X = torch.tensor(values.T, dtype=kind, device=device, requires_grad=kind.is_floating_point).T
    plain = values.astype(
        np.float32 if kind.is_floating_point and kind.itemsize < 8 else np.float64
    )
    weights, where = torch.arange(40, device=device), {"device": device.type}
    calls = [
        lambda X: wc.dtw_pdist(X, **where),
        lambda X: wc.dtw_cdist([X[0], X[1, :5]], X, **where),
        lambda X: wc.dtw_paired(X, X[:, :3], **where),
        lambda X: wc.dtw_path(X[0], X[1], **where)[0],
        lambda X: wc.dba(X, init=X[1], sample_weight=weights, **where),
        lambda X: wc.DTWKMeans(3, init=X[:3], **where).fit(X).cluster_centers_[0],
        lambda X: wc.DTWKMeans(3, random_state=0, **where).fit(X).predict(X),
        lambda X: wc.KMeans(3, init=X[:3], **where).fit(X).cluster_centers_,
        lambda X: wc.KMeans(3, init=weights % 3, **where).fit(X).transform(X),
        lambda X: wc.KMeans(3, random_state=0, keep_history=True, **where).fit(X).history_.labels,
        lambda X: wc.kmeans_plusplus(X, 3, random_state=0, **where)[0],
        lambda X: wc.kmeans_batch(X.reshape(2, 20, 8), 3, random_state=0, **where).labels,
        lambda X: wc.kmeans_batch([X[:9], X], 3, random_state=0, **where).predict([X, X[:2]])[1],
        lambda X: wc.KMedoids(3, random_state=0, **where).fit(X).cluster_centers_,
        lambda X: wc.AgglomerativeClustering(3, **where).fit_predict(X),
        lambda X: wc.silhouette_samples(X, weights % 3, **where),
        lambda X: wc.zscore(X, **where),
    ]
    for call in calls:
        assert_array_equal(host(call(X), device), call(plain), strict=True)
    assert wc.dtw(X[0], X[1], **where) == wc.dtw(plain[0], plain[1], **where)


def test_out_may_be_a_tensor(device):
    X, out = torch.eye(4, device=device), torch.zeros(4, 4, device=device)
    assert wc.dtw_cdist(X, X, out=out) is out
    assert torch.equal(out, wc.dtw_cdist(X, X))


def test_a_model_of_tensors_saves(device, tmp_path):
    X = torch.arange(20.0, device=device).reshape(10, 2)
    model = wc.KMeans(2).fit(X)
    wc.save(model, tmp_path / "model.npz")
    assert torch.equal(wc.load(tmp_path / "model.npz").predict(X), model.labels_)
