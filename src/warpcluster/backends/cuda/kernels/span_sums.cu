// The sums of DBA, in a fixed order and with no atomics.
//
// A segment is the pairs of one tile that share a centre. Each value of a segment's sums belongs
// to one thread, which goes through its pairs in order; neighbouring threads read neighbouring
// spans and points. A second kernel adds each centre's segments to the total, again in order.
#include "common.cuh"

// Segment s is the pairs `order[bounds[s] : bounds[s + 1]]`, and its sums, of shape
// (rows, channels + 2), are `sums[sum_starts[s] : sum_starts[s + 1]]`.
template <typename T>
__global__ void sum_segments(const T* __restrict__ b_values, int channels,
                             const long long* __restrict__ b_starts, const T* __restrict__ costs,
                             const int* __restrict__ spans, const long long* __restrict__ span_starts,
                             const double* __restrict__ weights, bool per_series,
                             const long long* __restrict__ order,
                             const long long* __restrict__ bounds,
                             const long long* __restrict__ sum_starts, double* __restrict__ sums) {
    const long long start = sum_starts[blockIdx.x], size = sum_starts[blockIdx.x + 1] - start;
    for (long long at = blockIdx.y * blockDim.x + threadIdx.x; at < size;
         at += gridDim.y * blockDim.x) {
        const long long row = at / (channels + 2);
        const int column = at % (channels + 2);
        double sum = 0;
        for (long long member = bounds[blockIdx.x]; member < bounds[blockIdx.x + 1]; ++member) {
            const long long p = order[member];
            const int* const span = spans + 2 * (span_starts[p] + row);
            const int first = span[0], points = span[1] - first + 1;
            double gain = 0;
            if (column < channels) {
                const T* point = b_values + (b_starts[p] + first) * channels + column;
                for (int j = 0; j < points; ++j, point += channels) gain += *point;
                if (per_series) gain /= points;
            } else if (column == channels) {
                gain = per_series ? 1 : points;
            } else if (row == 0) {
                gain = costs[p];
            }
            sum += gain * weights[p];
        }
        sums[start + at] = sum;
    }
}

// The segments' sums are in order of centre: centre c has `sums[firsts[c] : firsts[c + 1]]`.
__global__ void add_segments(const double* __restrict__ sums, const long long* __restrict__ firsts,
                             const long long* __restrict__ a_offsets, int columns,
                             double* __restrict__ total) {
    const long long start = a_offsets[blockIdx.x] * columns;
    const long long size = a_offsets[blockIdx.x + 1] * columns - start;
    for (long long at = blockIdx.y * blockDim.x + threadIdx.x; at < size;
         at += gridDim.y * blockDim.x) {
        double sum = total[start + at];
        for (long long from = firsts[blockIdx.x] + at; from < firsts[blockIdx.x + 1]; from += size)
            sum += sums[from];
        total[start + at] = sum;
    }
}
