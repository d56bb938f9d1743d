// What every kernel needs. NVRTC has no standard headers, so nothing else is included.

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffu;

template <typename T> __device__ __forceinline__ T infinity();
template <> __device__ __forceinline__ float infinity<float>() {
    return __int_as_float(0x7f800000);
}
template <> __device__ __forceinline__ double infinity<double>() {
    return __longlong_as_double(0x7ff0000000000000LL);
}

// This thread's place in a one-dimensional grid.
__device__ __forceinline__ long long thread_index() {
    return (long long)blockIdx.x * blockDim.x + threadIdx.x;
}

// Sums over each aligned group of LANES lanes. All of them get the same bits.
template <int LANES, typename T> __device__ __forceinline__ T sum_lanes(T value) {
#pragma unroll
    for (int by = LANES / 2; by; by /= 2) value += __shfl_xor_sync(ALL_LANES, value, by);
    return value;
}

// N values that are loaded together, 16 bytes at a time at most. The address must be so aligned.
template <typename T, int N> struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) Pack {
    T at[N];
};
