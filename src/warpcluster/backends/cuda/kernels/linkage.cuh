// What the kernels of hierarchical clustering share.

// In the order of `clusters.METHODS`.
enum Method { SINGLE, COMPLETE, AVERAGE, WEIGHTED, WARD, CENTROID, MEDIAN };

// The least of some values and where it is: the lowest place among equals.
struct Least {
    double value = infinity<double>();
    int place = 0;

    __device__ __forceinline__ void offer(double other, int where) {
        if (other < value || (other == value && where < place)) value = other, place = where;
    }

    // Agree on the least among each `lanes` neighbouring threads.
    __device__ __forceinline__ void across_lanes(int lanes) {
        for (int step = lanes / 2; step > 0; step /= 2) {
            const double other = __shfl_xor_sync(ALL_LANES, value, step);
            offer(other, __shfl_xor_sync(ALL_LANES, place, step));
        }
    }

    __device__ __forceinline__ void across_block() {
        __shared__ double values[WARP];
        __shared__ int places[WARP];
        across_lanes(WARP);
        const int lane = threadIdx.x % WARP;
        if (lane == 0) values[threadIdx.x / WARP] = value, places[threadIdx.x / WARP] = place;
        __syncthreads();
        if (lane < blockDim.x / WARP) offer(values[lane], places[lane]);
        across_lanes(WARP);
        __syncthreads();
    }
};

// The weight of b in the merger of a and b.
template <typename T> __device__ __forceinline__ T share_of_second(int method, T size_a, T size_b) {
    return method == WEIGHTED || method == MEDIAN ? T(0.5) : size_b / (size_a + size_b);
}

// The distance from a cluster of `size` to the merger of a and b, which are `gap` apart.
template <typename T>
__device__ __forceinline__ T merged_distance(
    int method, T to_a, T to_b, T gap, T size_a, T size_b, T size) {
    if (method == SINGLE) return fmin(to_a, to_b);
    if (method == COMPLETE) return fmax(to_a, to_b);
    T wa = share_of_second(method, size_b, size_a), wb = share_of_second(method, size_a, size_b);
    if (method < WARD) return wa * to_a + wb * to_b;
    T wc = wa * wb;
    if (method == WARD) {
        const T total = size_a + size_b + size;
        wa = (size_a + size) / total, wb = (size_b + size) / total, wc = size / total;
    }
    return sqrt(fabs(wa * to_a * to_a + wb * to_b * to_b - wc * gap * gap));
}
