// NBody, Mandelbrot, MatMul and Steps by hand, with the workloads' data and arithmetic. Compile it with -fmad=false.
// Usage: reference WORKLOAD SIZE...  Prints "name kernel-ms checksum".
#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int BLOCK = 128, TILE = 16;

__global__ void nbody(const float4 *bodies, float *acceleration, int n) {
    __shared__ float4 tile[BLOCK];
    int i = blockIdx.x * BLOCK + threadIdx.x;
    float4 me = bodies[min(i, n - 1)];
    float ax = 0, ay = 0, az = 0;
    for (int first = 0; first < n; first += BLOCK) {
        tile[threadIdx.x] = bodies[min(first + (int)threadIdx.x, n - 1)];
        __syncthreads();
        for (int j = 0; j < min(BLOCK, n - first); j++) {
            float dx = tile[j].x - me.x, dy = tile[j].y - me.y, dz = tile[j].z - me.z;
            float inverse = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
            float pull = tile[j].w * inverse * inverse * inverse;
            ax += dx * pull, ay += dy * pull, az += dz * pull;
        }
        __syncthreads();
    }
    if (i < n) acceleration[3 * i] = ax, acceleration[3 * i + 1] = ay, acceleration[3 * i + 2] = az;
}

__global__ void mandelbrot(int *counts, int width, int height, int limit) {
    int p = blockIdx.x * BLOCK + threadIdx.x, n = 0;
    if (p >= width * height) return;
    double cr = -2.0 + 3.0 * (p % width) / width, ci = -1.0 + 2.0 * (p / width) / height, zr = 0, zi = 0;
    for (; n < limit && zr * zr + zi * zi <= 4.0; n++) {
        double next = zr * zr - zi * zi + cr;
        zi = 2.0 * zr * zi + ci, zr = next;
    }
    counts[p] = n;
}

__global__ void matmul(const double *a, const double *b, double *c, int n) {
    __shared__ double left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, i = blockIdx.y * TILE + y, j = blockIdx.x * TILE + x;
    double sum = 0;
    for (int first = 0; first < n; first += TILE) {
        left[y][x] = i < n && first + x < n ? a[i * n + first + x] : 0;
        right[y][x] = j < n && first + y < n ? b[(first + y) * n + j] : 0;
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    if (i < n && j < n) c[i * n + j] = sum;
}

__global__ void kindle(double *heat, int n) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i >= 1 && i < n - 1) heat[i * n + i] = heat[i * n + n / 2] = 1000;
}

__global__ void spread(const double *from, double *to, int n) {
    int i = blockIdx.y + 1, j = blockIdx.x * BLOCK + threadIdx.x, at = i * n + j;
    if (j >= 1 && j < n - 1) to[at] = (from[at - n] + from[at + n] + from[at - 1] + from[at + 1]) * 0.25;
}

static void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(1);
}

// As Data.unit in the workloads.
static float unit(uint64_t seed, int i) {
    uint64_t z = ((seed << 32) + i + 1) * 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return ((z ^ z >> 31) >> 40) / 16777216.0f;
}

template <class T, class Fill> T *upload(int count, Fill fill) {
    std::vector<T> values(count);
    for (int i = 0; i < count; i++) values[i] = fill(i);
    T *device;
    check(cudaMalloc(&device, count * sizeof(T)));
    check(cudaMemcpy(device, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

// Launches a few times into a result of `count` values, whose bits are read as `Bits`.
template <class T, class Bits, class Launch> void measure(const char *name, int count, Launch launch) {
    T *result = upload<T>(count, [](int) { return 0; });
    cudaEvent_t start, end;
    check(cudaEventCreate(&start)), check(cudaEventCreate(&end));
    float best = 1e30f, millis;
    for (int run = 0; run < 10; run++) {
        check(cudaEventRecord(start)), launch(result), check(cudaGetLastError()), check(cudaEventRecord(end));
        check(cudaEventSynchronize(end)), check(cudaEventElapsedTime(&millis, start, end));
        best = std::min(best, millis);
    }
    std::vector<Bits> bits(count);
    check(cudaMemcpy(bits.data(), result, count * sizeof(T), cudaMemcpyDeviceToHost));
    uint64_t digest = 0;
    for (Bits value : bits) digest = digest * 1000003 + value;
    printf("%s %.4f %016" PRIx64 "\n", name, best, digest);
}

static unsigned groups(int count, int size) { return (count + size - 1) / size; }

int main(int argc, char **argv) {
    std::string name = argc > 2 ? argv[1] : "";
    int n = argc > 2 ? atoi(argv[2]) : 0;
    if (name == "NBody") {
        auto bodies = upload<float4>(n, [](int i) { return make_float4(unit(1, i), unit(2, i), unit(3, i), unit(4, i)); });
        measure<float, int32_t>(argv[1], 3 * n, [=](float *to) { nbody<<<groups(n, BLOCK), BLOCK>>>(bodies, to, n); });
    } else if (name == "Mandelbrot" && argc == 5) {
        int height = atoi(argv[3]), limit = atoi(argv[4]);
        measure<int, int32_t>(argv[1], n * height, [=](int *to) { mandelbrot<<<groups(n * height, BLOCK), BLOCK>>>(to, n, height, limit); });
    } else if (name == "MatMul") {
        auto a = upload<double>(n * n, [](int i) { return unit(1, i); }), b = upload<double>(n * n, [](int i) { return unit(2, i); });
        dim3 grid(groups(n, TILE), groups(n, TILE)), block(TILE, TILE);
        measure<double, int64_t>(argv[1], n * n, [=](double *to) { matmul<<<grid, block>>>(a, b, to, n); });
    } else if (name == "Steps" && argc == 4) {
        int steps = atoi(argv[3]);
        auto other = upload<double>(n * n, [](int) { return 0; });
        measure<double, int64_t>(argv[1], n * n, [=](double *result) {
            double *now = steps % 2 == 0 ? result : other, *next = steps % 2 == 0 ? other : result;
            check(cudaMemset(now, 0, sizeof(double) * n * n)), check(cudaMemset(next, 0, sizeof(double) * n * n));
            kindle<<<groups(n, BLOCK), BLOCK>>>(now, n);
            for (int step = 0; step < steps; step++) {
                spread<<<dim3(groups(n, BLOCK), n - 2), BLOCK>>>(now, next, n);
                std::swap(now, next);
            }
        });
    } else {
        fprintf(stderr, "usage: reference NBody BODIES | Mandelbrot WIDTH HEIGHT LIMIT | MatMul SIZE | Steps SIZE STEPS\n");
        return 2;
    }
}
