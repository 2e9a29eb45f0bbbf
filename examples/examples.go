// Package examples holds sample pipelines, one to a folder.
package examples

import _ "embed" // for ShopSQL

// ShopSQL is the shop's tables and views, which the demo runs.
//
//go:embed shop/views.sql
var ShopSQL string
