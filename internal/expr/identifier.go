package expr

// QuoteIdentifier is a name as viewd's grammar needs it written: in quotes, unless it is plain.
func QuoteIdentifier(name string) string {
	// The grammar is later than the list of keywords that quote_ident goes by.
	if name == "system_user" {
		return `"` + name + `"`
	}
	return string(appendIdentifier(nil, []byte(name)))
}
