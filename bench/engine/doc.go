// Package engine has the benchmarks of the engine alone: one worker, in memory, with no
// broker. Every size is a flag, every result is checked, and making the input is not
// timed. docs/performance.md has the commands and the figures.
package engine
