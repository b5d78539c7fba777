__device__ float spin(float *X, int Rounds) {
  constexpr int Live = 24;
  float Held[Live];
#pragma unroll
  for (int Index = 0; Index < Live; ++Index)
    Held[Index] = X[Index * 1024 + threadIdx.x];
#pragma unroll 1
  for (int Round = 0; Round < Rounds; ++Round) {
#pragma unroll
    for (int Index = 0; Index < Live; ++Index)
      Held[Index] = fmaf(Held[(Index + 1) % Live], 0.5f, Held[Index]); // EXPECT: overflow count=2
  }
#pragma unroll
  for (int Index = 0; Index < Live; ++Index)
    X[Index * 1024 + threadIdx.x] = Held[Index];
  return Held[0];
}
