// The items part. One way has a loop and the other more branches, and each gives `mark` a constant.
#ifdef WARY
WARY
#endif
kernel void sunda(global uint *cases) {
  uint item = get_global_id(0), x = cases[item], limit = cases[8192], mark;
  float f = cases[4096 + item], g = x >> 3;
  if (x & 3) {
    f = (float)x - (f == g ? as_float(as_uint(f) & as_uint(g)) : f > g || f != f ? f : g);
    mark = 0;
  } else {
    uint round = 0;
    do x = x * 3 + 1; while (++round < limit);
    mark = 1;
  }
  cases[4096 + item] = x + as_uint(f);
  cases[item] = mark;
}
