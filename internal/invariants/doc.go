// Package invariants switches on checks that cost too much for production.
package invariants
