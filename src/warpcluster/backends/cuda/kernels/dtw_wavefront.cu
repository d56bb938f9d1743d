// DTW as a wavefront in registers, after Schmidt and Hundt (cuDTW++, Euro-Par 2020).
//
// A group of lanes takes one pair. Each lane keeps C adjacent columns in registers and does R rows
// of them a step, one step behind the lane to its left, whose last column it gets by a shuffle.
// A series wider than the group is swept in tiles, with the column between two tiles in memory.
//
// Both series are padded at the front, to whatever the other pairs of the warp need. Padding
// against padding is free, so the paths still start at (0, 0); all pairs end on the same step, in
// the last register of their last lane; and the inner loop has no branch.
#include "dtw.cuh"

constexpr int MOST_LANES = 256, NEVER = 0x7fffffff;
enum Mode { FULL, BANDED, RECORDED };  // RECORDED also heeds the band

// The threads that move in step: a warp of groups or, for very long pairs, a block that is one group.
struct Team {
    int size, groups;
    __device__ explicit Team(int lanes) : size(max(lanes, WARP)), groups(size / lanes) {}
};

// The rows that meet the band within a tile's columns. Tiles are counted from the right, and
// rows go in slabs of R, counted from the bottom.
template <int R> struct Tile {
    int left, top, bottom;
    __device__ Tile(const Pair& pair, const Band& band, int width, int index)
        : left(pair.m - (index + 1) * width),
          top(max(0, left - band.high)),
          bottom(pair.n - 1 - max(0, pair.n + band.low - left - width) / R * R) {}
};

__device__ __forceinline__ int warp_max(int value) {
#pragma unroll
    for (int by = WARP / 2; by; by /= 2) value = max(value, __shfl_xor_sync(ALL_LANES, value, by));
    return value;
}

__device__ __forceinline__ unsigned lowest_bits(int count) {
    return count >= 32 ? ~0u : (1u << max(count, 0)) - 1;
}

// Shifts in a bit for whether x < y. The sign of a difference takes fewer instructions than a test.
__device__ __forceinline__ unsigned push_less(unsigned bits, float x, float y) {
    return bits << 1 | __float_as_uint(x - y) >> 31;
}
__device__ __forceinline__ unsigned push_less(unsigned bits, double x, double y) {
    return bits << 1 | unsigned(__double_as_longlong(x - y) >> 32) >> 31;
}

// The step costs of a lane's R x C cells, with its columns of `b` in registers. The loads take the
// address of the first step (in planes, of the series), its index and the series' length.
template <typename T, int D, bool ROOT, int C, int R> struct Steps {
    T across[C][D], down[R][D];

    __device__ void load_columns(const T* b, int first, int m) {
#pragma unroll
        for (int c = 0; c < C; ++c) load_step(across[c], b + c * D, first + c, m);
    }
    __device__ void load_rows(const T* a, int first, int n, int) {
#pragma unroll
        for (int r = 0; r < R; ++r) load_step(down[r], a + r * D, first + r, n);
    }
    __device__ T add(T best, int r, int c) const { return cell<ROOT>(best, down[r], across[c]); }
};

// For any number of channels the columns do not fit. The squares are summed as in a matrix
// product instead, from series in planes, with a load for each four rows or columns.
template <typename T, bool ROOT, int C, int R> struct Steps<T, 0, ROOT, C, R> {
    static_assert(R == 4 && C % 4 == 0, "rows and columns are whole fours, counted from the end");
    using Four = Pack<T, 4>;
    const Four* columns[C / 4];
    int first_column, column_pitch;
    T squares[R][C];

    // The four from step `first` on in a series' first plane, or the nearest that exists.
    __device__ static const Four* four_at(const T* series, int first, int length) {
        const int fours = fours_in(length), four = fours - (length - first) / 4;
        return reinterpret_cast<const Four*>(series) + max(min(four, fours - 1), 0);
    }
    __device__ void load_columns(const T* b, int first, int m) {
        first_column = first, column_pitch = fours_in(m);
#pragma unroll
        for (int c = 0; c < C; c += 4) columns[c / 4] = four_at(b, first + c, m);
    }
    __device__ void load_rows(const T* a, int first, int n, int channels) {
        const Four* rows = four_at(a, first, n);
#pragma unroll
        for (int p = 0; p < R * C; ++p) squares[p / C][p % C] = 0;
#pragma unroll 2
        for (int k = 0; k < channels; ++k, rows += fours_in(n)) {
            const Four down = *rows;
#pragma unroll
            for (int c = 0; c < C; c += 4) {
                const Four across = columns[c / 4][(long long)k * column_pitch];
#pragma unroll
                for (int p = 0; p < 4 * R; ++p) {
                    T& sum = squares[p / 4][c + p % 4];
                    sum = add_square(sum, down.at[p / 4] - across.at[p % 4]);
                }
            }
        }
        if (first >= 0 && first_column >= 0) return;
#pragma unroll
        for (int r = 0; r < R; ++r)
#pragma unroll
            for (int c = 0; c < C; ++c) {
                const bool above = first + r < 0, before = first_column + c < 0;
                if (above || before) squares[r][c] = above && before ? T(0) : infinity<T>();
            }
    }
    __device__ T add(T best, int r, int c) const { return cell<ROOT>(best, squares[r][c]); }
};

// Hands a warp's last cells to the next warp of the block. Two buffers make one barrier enough.
template <typename T, int R>
__device__ __forceinline__ void relay(const T (&out)[R], T (&in)[R], int step) {
    __shared__ T buffers[2][MOST_LANES / WARP][R];
    const int warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
#pragma unroll
    for (int r = 0; r < R; ++r)
        if (lane == WARP - 1) buffers[step & 1][warp][r] = out[r];
    __syncthreads();
#pragma unroll
    for (int r = 0; r < R; ++r)
        if (lane == 0 && warp > 0) in[r] = buffers[step & 1][warp - 1][r];
}

// D is the number of channels, or 0 for any. `edges` is (teams of the grid, slabs, groups, R):
// rings, of a power of two of slabs, that hold the rows that meet a tile and one slab more.
// `moves` is (teams, most_tiles, most_steps, team size), with the steps counted from the last: two
// bits a cell, for "not diagonal" in the high half of a word and "not up" in the low half.
// Variants: <float, 1, false|true, 0|1, 32, 2>
// Variants: <float, 1, false|true, 2, 16, 2>
// Variants: <double, 1, false|true, 0|1|2, 16, 2>
// Variants: <float, 2|3, false, 0|1|2, 16, 2>
// Variants: <float, 2|3, true, 0|1|2, 8, 2>
// Variants: <double, 2|3, false|true, 0|1|2, 8, 2>
// Variants: <float|double, 0, false|true, 0|1|2, 8, 4>
template <typename T, int D, bool ROOT, int MODE, int C, int R>
__global__ void __launch_bounds__(MOST_LANES, 1)
dtw_wavefront(const T* __restrict__ a_values, const T* __restrict__ b_values, int channels,
              const long long* __restrict__ table, int count, int radius, T* __restrict__ costs,
              int lanes, T* edges, int slabs, unsigned long long* __restrict__ moves,
              int most_tiles, int most_steps) {
    static_assert(MODE != RECORDED || R * C <= 32, "a step's moves fill one word at most");
    const Team team(lanes);
    const bool several_warps = MODE != FULL && lanes > WARP;
    const int member = threadIdx.x % team.size, lane = member % lanes, group = member / lanes;
    const int home = thread_index() / team.size, teams = gridDim.x * (blockDim.x / team.size);
    T* const ring = edges + ((long long)home * slabs * team.groups + group) * R;
    const int stride = D ? D : channels;
    const T inf = infinity<T>();

    for (int turn = home; turn * team.groups < count; turn += teams) {
        const int p = turn * team.groups + group;
        const Pair pair =
            group < team.groups && p < count ? reinterpret_cast<const Pair*>(table)[p] : Pair{};
        const Band band(pair, radius);
        Pack<T, R> out = {};  // this lane's last column, in the rows of the latest step

        for (int index = warp_max((pair.m + lanes * C - 1) / (lanes * C)) - 1; index >= 0; --index) {
            const Tile<R> tile(pair, band, lanes * C, index);
            const int column = tile.left + lane * C;
            const int depth = warp_max(max(tile.bottom - tile.top + R, 0) / R);
            int row = tile.bottom + 1 - (depth + lane) * R;
            const T* a = a_values + pair.a * stride + (long long)row * D;

            // The first lane reads the column left of the tile, where that lies in the band, and
            // the last lane writes over it for the next tile. With no band the ring never wraps,
            // and a pointer that only steps is cheaper.
            const int wrap = MODE == FULL ? -1 : slabs - 1, pitch = team.groups * R;
            int slab = (pair.n - row) / R - 1;
            T* edge = ring + (long long)(slab & wrap) * pitch;
            const int first_read = (MODE == FULL ? 0 : max(tile.top - 1, 0)) - R + 1;
            const int end_read = min(pair.n, tile.left - band.low);
            const unsigned reads = lane == 0 && tile.left > 0 ? max(end_read - first_read, 0) : 0;
            const int first_write = lane == lanes - 1 && index > 0 ? tile.top - R + 1 : NEVER;
            const T corner = column <= 0 ? T(0) : inf;

            Steps<T, D, ROOT, C, R> steps;
            steps.load_columns(b_values + pair.b * stride + (long long)column * D, column, pair.m);
            T above[C], before = row <= 0 ? corner : inf;
            if (unsigned(row - R - first_read) < reads)
                before = ring[(long long)((slab + 1) & wrap) * pitch + R - 1];
#pragma unroll
            for (int c = 0; c < C; ++c) above[c] = column + c < 0 ? T(0) : inf;
#pragma unroll
            for (int r = 0; r < R; ++r) out.at[r] = above[C - 1];

#pragma unroll 1
            for (int step = depth + lanes - 2; step >= 0; --step) {
                T in[R];
#pragma unroll
                for (int r = 0; r < R; ++r) in[r] = __shfl_up_sync(ALL_LANES, out.at[r], 1);
                if (several_warps) relay(out.at, in, step);
#pragma unroll
                for (int r = 0; r < R; ++r) {
                    if (lane == 0) in[r] = row + r < 0 ? corner : inf;
                    if (unsigned(row - first_read) < reads) in[r] = edge[r];
                }
                steps.load_rows(a, row, pair.n, channels);
                unsigned not_diagonal = 0, not_up = 0;
#pragma unroll
                for (int r = 0; r < R; ++r) {
                    const int i = row + r;
                    T diagonal = before, left = before = in[r];
                    const unsigned inside = lowest_bits(i + band.high - column + 1) &
                                            ~lowest_bits(i + band.low - column);
#pragma unroll
                    for (int c = 0; c < C; ++c) {
                        const T up = above[c], best = least(diagonal, up, left);
                        not_diagonal = push_less(not_diagonal, best, diagonal);
                        not_up = push_less(not_up, best, up);
                        left = steps.add(best, r, c);
                        if (MODE != FULL && !(inside >> c & 1)) left = inf;
                        diagonal = up;
                        above[c] = left;
                    }
                    out.at[r] = left;
                }
                if (row >= first_write) *reinterpret_cast<Pack<T, R>*>(edge) = out;
                row += R, a += R * D;
                edge = MODE == FULL ? edge - pitch : ring + (long long)(--slab & wrap) * pitch;
                if constexpr (MODE == RECORDED) {
                    const long long sheet = (long long)turn * most_tiles + index;
                    moves[(sheet * most_steps + step) * team.size + member] =
                        (unsigned long long)not_diagonal << 32 | not_up;
                }
            }
            if (several_warps) __syncthreads();
            else __syncwarp();
        }
        if (lane == lanes - 1 && pair.n) costs[pair.place] = out.at[R - 1];
    }
}

// Follows the moves that `dtw_wavefront` recorded, a thread for each pair, and writes the first and
// the last column of each row. `starts` says where each pair's rows begin in `spans`.
// Variants: <8, 2|4>
// Variants: <16, 2>
template <int C, int R>
__global__ void backtrack(const long long* __restrict__ table, int count, int radius, int lanes,
                          const unsigned long long* __restrict__ moves, int most_tiles,
                          int most_steps, const long long* __restrict__ starts,
                          int* __restrict__ spans) {
    if (thread_index() >= count) return;
    const int p = thread_index();
    const Team team(lanes);
    const Pair pair = reinterpret_cast<const Pair*>(table)[p];
    const Band band(pair, radius);
    int2* const span = reinterpret_cast<int2*>(spans) + starts[pair.place];
    int i = pair.n - 1, j = pair.m - 1, last = j;
    for (int index = 0; i > 0 && j > 0; ++index) {
        const Tile<R> tile(pair, band, lanes * C, index);
        const long long sheet = (long long)(p / team.groups) * most_tiles + index;
        const unsigned long long* const words =
            moves + sheet * most_steps * team.size + p % team.groups * lanes;
        while (i > 0 && j > 0 && j >= tile.left) {
            const unsigned across = j - tile.left, rise = tile.bottom - i, lane = across / C;
            const long long step = rise / R + (lanes - 1 - lane);
            const auto move = words[step * team.size + lane] >> (rise % R * C + C - 1 - across % C);
            const bool diagonal = !(move >> 32 & 1), up = !(move & 1);
            if (diagonal || up) {
                span[i--] = {j, last};
                last = j -= diagonal;
            } else {
                --j;
            }
        }
    }
    for (; i >= 0; --i, last = 0) span[i] = {0, last};
}
