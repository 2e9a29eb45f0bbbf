// Package statefs lets a state folder be opened on a file system other than the
// machine's, without Pebble's types becoming part of a public package.
package statefs

import "github.com/cockroachdb/pebble/v2/vfs"

// Disk is a file system for state.OpenOn.
type Disk struct{ vfs.FS }

// Machine is the machine's own file system.
func Machine() Disk { return Disk{vfs.Default} }

// Memory returns an empty Disk in memory.
func Memory() Disk { return Disk{vfs.NewMem()} }
