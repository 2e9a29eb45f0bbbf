//go:build !invariants

// Package invariants switches on checks that cost too much for production.
package invariants

// Enabled is true in builds with the invariants tag.
const Enabled = false
