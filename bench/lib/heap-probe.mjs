// Preloaded with --expose-gc: on SIGUSR2, writes the bytes of live heap to standard error.
process.on("SIGUSR2", () => {
  globalThis.gc();
  process.stderr.write(`heap ${process.memoryUsage().heapUsed}\n`);
});
