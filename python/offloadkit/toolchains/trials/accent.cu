// A kernel in a file whose name is not ASCII, which needs no header.
#line 1 "caf\303\251.cu"
__attribute__((global)) void kernel() {}
