static __global__ void inLate(float *X) {
  *X /= *X; // EXPECT: invalid count=1 kernel=inLate
}

extern "C" void launchLate(float *X) { inLate<<<1, 1>>>(X); }
