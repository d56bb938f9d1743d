// Nearest centres for many features: screen at the speed of a matrix product, then make sure.
//
// |c|^2 - 2 x.c takes one instruction a feature where a direct difference takes two, but it cancels.
// So it only proposes a centre, with its lead over the second best. Where that lead is within what
// rounding can explain, all centres are measured directly. The answer is always the direct one.
//
// Rounding moves a score by at most `center_error` |c|^2 + `sample_error` |x|^2. Each score is lowered
// by the first term, so that only the winner's norm counts: one far centre casts no doubt on the rest.
#include "common.cuh"

constexpr int THREADS = 128;
constexpr int SLAB = 16, PANEL = 64;  // the features and the centres in shared memory at once
constexpr int TEAM = 8;               // the lanes that measure one distance: 32 bytes of floats

template <typename T>
__device__ __forceinline__ T direct_cost(const T* __restrict__ x, const T* __restrict__ y, int d) {
    T sum = 0;
#pragma unroll 4
    for (int f = threadIdx.x % TEAM; f < d; f += TEAM) {
        const T difference = x[f] - y[f];
        sum = fma(difference, difference, sum);
    }
    return sum_lanes<TEAM>(sum);
}

// Writes the costs from each of a run's k points: (runs, k, n), with a team for each sample.
template <typename T>
__global__ void direct_costs(const T* __restrict__ X, const long long* __restrict__ owners,
                             const T* __restrict__ points, long long n, int d, int k,
                             T* __restrict__ costs) {
    const unsigned blocks = (n + THREADS / TEAM - 1) / (THREADS / TEAM);
    const long long run = blockIdx.x / blocks;
    const long long i = ((long long)(blockIdx.x % blocks) * THREADS + threadIdx.x) / TEAM;
    const T* const x = X + (owners[run] * n + min(i, n - 1)) * d;
    for (long long point = run * k; point < (run + 1) * k; ++point) {
        const T cost = direct_cost(x, points + point * d, d);
        if (i < n && threadIdx.x % TEAM == 0) costs[point * n + i] = cost;
    }
}

// Moves the origin among the centres, where less cancels, and lays -2c out for `screen`: `panels`
// is (runs, wide_k / PANEL, wide_d, PANEL), padded with centres of infinite norm and with zeros.
// `norms` are squared and lowered; `radii` are neither. A warp takes a centre.
template <typename T>
__global__ void shift_centers(const T* __restrict__ centers, int d, int k, int wide_d, int wide_k,
                              T* __restrict__ origins, T* __restrict__ panels,
                              T* __restrict__ norms, T* __restrict__ radii, T center_error) {
    const long long place = thread_index() / WARP, run = place / wide_k;
    const int c = place % wide_k, some = min(k, 16);
    const T* const own = centers + run * k * d;
    T norm = 0;
    for (int f = threadIdx.x % WARP; f < wide_d; f += WARP) {
        T origin = 0, shifted = 0;
        if (f < d && c < k) {
            for (long long other = 0; other < some; ++other) origin += own[other * k / some * d + f];
            origin /= some;
            shifted = own[(long long)c * d + f] - origin;
            if (c == 0) origins[run * d + f] = origin;
        }
        panels[(place / PANEL * wide_d + f) * PANEL + c % PANEL] = -2 * shifted;
        norm = fma(shifted, shifted, norm);
    }
    norm = sum_lanes<WARP>(norm);
    if (threadIdx.x % WARP) return;
    norms[place] = c < k ? norm - center_error * norm : infinity<T>();
    if (c < k) radii[run * k + c] = sqrt(norm);
}

// The two lowest scores seen, and whose the lowest is.
template <typename T> struct Podium {
    T first = infinity<T>(), second = infinity<T>();
    int label = 0;

    __device__ void enter(T score, int center) {
        second = fmin(second, fmax(first, score));
        if (score < first) first = score, label = center;
    }
    __device__ void merge_with_lane(int by) {
        const T other_second = __shfl_xor_sync(ALL_LANES, second, by);
        const T other_first = __shfl_xor_sync(ALL_LANES, first, by);
        enter(other_first, __shfl_xor_sync(ALL_LANES, label, by));
        second = fmin(second, other_second);
    }
};

// A block takes 16 x ROWS samples through every panel. Each thread keeps ROWS x 8 scores in
// registers, as fours that are half a tile apart, so that reads of shared memory do not collide.
// The next slab is on its way while this one is multiplied, and lands in the other buffer.
// Variants: <float, 8>
// Variants: <double, 4>
template <typename T, int ROWS>
__global__ void __launch_bounds__(THREADS, 3)
screen(const T* __restrict__ X, const long long* __restrict__ owners, long long n, int d,
       int wide_d, int wide_k, const T* __restrict__ origins, const T* __restrict__ panels,
       const T* __restrict__ norms, int* __restrict__ labels, T* __restrict__ leads) {
    using Four = Pack<T, 4>;
    constexpr int SAMPLES = 16 * ROWS, LOADERS = THREADS / SLAB;
    constexpr int FOURS = SLAB * PANEL / 4;
    __shared__ Four sample_slabs[2][SLAB][SAMPLES / 4 + 1];
    __shared__ Four center_slabs[2][FOURS];
    const unsigned blocks = (n + SAMPLES - 1) / SAMPLES;
    const long long run = blockIdx.x / blocks, first = (long long)(blockIdx.x % blocks) * SAMPLES;
    const int across = threadIdx.x % 8, down = threadIdx.x / 8;
    const int feature = threadIdx.x % SLAB, loader = threadIdx.x / SLAB;
    const int present = min(n - first, (long long)SAMPLES);
    const T* const own = X + (owners[run] * n + first + loader) * d + feature;
    const Four* panel = reinterpret_cast<const Four*>(panels + run * wide_k * wide_d) + threadIdx.x;

    T next_xs[SAMPLES / LOADERS], origin;
    Four next_cs[FOURS / THREADS];
    const auto fetch = [&](int slab) {
        const int loads = slab + feature < d ? present - loader : 0;
        origin = loads > 0 ? origins[run * d + slab + feature] : T(0);
        const T* x = own + slab;
#pragma unroll
        for (int s = 0; s < SAMPLES; s += LOADERS, x += (long long)LOADERS * d)
            next_xs[s / LOADERS] = s < loads ? *x : T(0);
#pragma unroll
        for (int at = 0; at < FOURS; at += THREADS) next_cs[at / THREADS] = panel[at];
        panel += FOURS;
    };

    fetch(0);
    int buffer = 0;
    Podium<T> podiums[ROWS];
    for (int start = 0; start < wide_k; start += PANEL) {
        T scores[ROWS][8];
#pragma unroll
        for (int c = 0; c < 8; ++c) {
            const T norm = norms[run * wide_k + start + c / 4 * 32 + across * 4 + c % 4];
#pragma unroll
            for (int r = 0; r < ROWS; ++r) scores[r][c] = norm;
        }
#pragma unroll 1
        for (int slab = 0; slab < wide_d; slab += SLAB, buffer ^= 1) {
            auto& xs = sample_slabs[buffer];
            auto& cs = center_slabs[buffer];
#pragma unroll
            for (int s = 0; s < SAMPLES; s += LOADERS)
                xs[feature][s / 4 + loader / 4].at[loader % 4] = next_xs[s / LOADERS] - origin;
#pragma unroll
            for (int at = 0; at < FOURS; at += THREADS) cs[at + threadIdx.x] = next_cs[at / THREADS];
            __syncthreads();
            const bool last = slab + SLAB == wide_d;
            if (!last || start + PANEL < wide_k) fetch(last ? 0 : slab + SLAB);
#pragma unroll
            for (int f = 0; f < SLAB; ++f) {
                const Four columns[2] = {cs[f * PANEL / 4 + across], cs[f * PANEL / 4 + 8 + across]};
#pragma unroll
                for (int r = 0; r < ROWS; r += 4) {
                    const Four rows = xs[f][r * 4 + down];
#pragma unroll
                    for (int i = 0; i < 4; ++i)
#pragma unroll
                        for (int c = 0; c < 8; ++c)
                            scores[r + i][c] =
                                fma(rows.at[i], columns[c / 4].at[c % 4], scores[r + i][c]);
                }
            }
        }
#pragma unroll
        for (int r = 0; r < ROWS; ++r)
#pragma unroll
            for (int c = 0; c < 8; ++c)
                podiums[r].enter(scores[r][c], start + c / 4 * 32 + across * 4 + c % 4);
    }

#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
#pragma unroll
        for (int by = 1; by < 8; by *= 2) podiums[r].merge_with_lane(by);
        const int sample = r / 4 * 64 + down * 4 + r % 4;
        if (across == 0 && sample < present) {
            labels[run * n + first + sample] = podiums[r].label;
            leads[run * n + first + sample] = podiums[r].second - podiums[r].first;
        }
    }
}

// Turns the leads that `screen` left in `costs` into direct costs, and settles the close calls.
// `underflow` bounds what a score and a cost can lose to numbers too small to hold.
template <typename T>
__global__ void confirm(const T* __restrict__ X, const long long* __restrict__ owners,
                        const T* __restrict__ centers, long long n, int d, int k,
                        const T* __restrict__ radii, T center_error, T sample_error, T underflow,
                        int* labels, T* costs) {
    const unsigned blocks = (n + THREADS / TEAM - 1) / (THREADS / TEAM);
    const long long run = blockIdx.x / blocks;
    const long long i = ((long long)(blockIdx.x % blocks) * THREADS + threadIdx.x) / TEAM;
    const T *const samples = X + owners[run] * n * d, *const own = centers + run * k * d;
    const T* const x = samples + min(i, n - 1) * d;
    int label = i < n ? labels[run * n + i] : 0;
    const T lead = i < n ? costs[run * n + i] : infinity<T>();
    T cost = direct_cost(x, own + (long long)label * d, d);

    const T radius = radii[run * k + label], reach = radius + sqrt(cost);  // no less than |x|
    const T error = center_error * radius * radius + sample_error * reach * reach + underflow;
    const bool close = !(lead > 2 * error);

    const int lane = threadIdx.x % WARP, team = lane / TEAM;
    for (unsigned open = __ballot_sync(ALL_LANES, close && i < n && lane % TEAM == 0); open;
         open &= open - 1) {
        // The warp's teams share out the centres of one close call.
        const int asker = (__ffs(open) - 1) / TEAM;
        const T* const doubtful = samples + (i - team + asker) * d;
        T least = infinity<T>();
        int nearest = 0;
        for (int start = 0; start < k; start += WARP / TEAM) {
            const int c = min(start + team, k - 1);
            const T found = direct_cost(doubtful, own + (long long)c * d, d);
            if (found < least) least = found, nearest = c;
        }
        for (int by = TEAM; by < WARP; by *= 2) {
            const T found = __shfl_xor_sync(ALL_LANES, least, by);
            const int c = __shfl_xor_sync(ALL_LANES, nearest, by);
            if (found < least || (found == least && c < nearest)) least = found, nearest = c;
        }
        if (team == asker) cost = least, label = nearest;
    }
    __syncwarp();  // every lane has read what its team's first is about to replace
    if (i < n && lane % TEAM == 0) labels[run * n + i] = label, costs[run * n + i] = cost;
}
