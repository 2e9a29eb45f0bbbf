package catalog

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"viewd/internal/expr"
	"viewd/views/internal/parse"
	"viewd/views/internal/source"
)

var (
	// harmlessSettings may have any value. No two relations share a name, so search_path decides nothing.
	harmlessSettings = []string{
		"check_function_bodies", "client_min_messages", "default_table_access_method", "default_tablespace",
		"default_toast_compression", "default_with_oids", "escape_string_warning", "idle_in_transaction_session_timeout",
		"lock_timeout", "role", "row_security", "search_path", "session_authorization", "statement_timeout",
		"transaction_timeout", "xmloption",
	}
	// fixedSettings lists the spellings of the one value that viewd has.
	fixedSettings = map[string][]string{
		"client_encoding":             {"utf8", "utf-8", "unicode"},
		"standard_conforming_strings": {"on", "true", "yes", "1"},
		"timezone":                    {"utc", "etc/utc", "gmt", "0"},
	}
	// harmlessExtensions leave alone what PostgreSQL's own functions and operators do with its own types.
	harmlessExtensions = []string{
		"btree_gin", "btree_gist", "citext", "fuzzystrmatch", "hstore", "ltree", "moddatetime", "pg_stat_statements",
		"pg_trgm", "pgcrypto", "plpgsql", "postgis", "unaccent", "uuid-ossp", "vector",
	}
)

// passOver accepts a statement that cannot change any view's answer, and refuses every other.
func passOver(script *parse.Script, statement *pg.RawStmt) error {
	start := script.Start(statement)
	at := script.Place(start)
	switch node := statement.Stmt.Node.(type) {
	case *pg.Node_VariableSetStmt:
		return checkSetting(node.VariableSetStmt, at)
	case *pg.Node_CreateExtensionStmt:
		if name := node.CreateExtensionStmt.Extname; !slices.Contains(harmlessExtensions, name) {
			return at.Unsupported("the extension " + strconv.Quote(name)).Hintf("leave it out: views have only PostgreSQL's own functions and operators")
		}
		return nil
	case *pg.Node_CreateFunctionStmt:
		names := parse.Names(node.CreateFunctionStmt.Funcname)
		if name := names[len(names)-1]; expr.PostgresHasFunction(name) || expr.PostgresHasType(name) {
			return at.Mistakef("function %q has the name of one of PostgreSQL's own, which a view would call in its place", name).Hintf("leave it out")
		}
		return nil
	}
	if changesNoAnswer(statement.Stmt) {
		return nil
	}
	words := script.Words(start, 1)
	switch words {
	case "CREATE", "ALTER", "DROP":
		words = script.Words(start, 2)
	case "":
		words = "a query"
	}
	return at.Mistakef("%s cannot stand in a pipeline", words).
		Hintf("a file holds CREATE TABLE, CREATE VIEW and CREATE MATERIALIZED VIEW")
}

func changesNoAnswer(statement *pg.Node) bool {
	switch node := statement.Node.(type) {
	case *pg.Node_CommentStmt, *pg.Node_SecLabelStmt, *pg.Node_AlterOwnerStmt,
		*pg.Node_GrantStmt, *pg.Node_GrantRoleStmt, *pg.Node_AlterDefaultPrivilegesStmt,
		*pg.Node_CreateSeqStmt, *pg.Node_AlterSeqStmt, *pg.Node_IndexStmt, *pg.Node_CreateStatsStmt, *pg.Node_AlterStatsStmt,
		*pg.Node_CreatePublicationStmt, *pg.Node_AlterPublicationStmt,
		*pg.Node_CreateTrigStmt, *pg.Node_CreateEventTrigStmt, *pg.Node_CreatePolicyStmt:
		return true
	case *pg.Node_CreateSchemaStmt:
		return len(node.CreateSchemaStmt.SchemaElts) == 0
	case *pg.Node_TransactionStmt:
		kind := node.TransactionStmt.Kind
		return kind == pg.TransactionStmtKind_TRANS_STMT_BEGIN || kind == pg.TransactionStmtKind_TRANS_STMT_START ||
			kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT
	case *pg.Node_SelectStmt:
		return setsPathOrSequence(node.SelectStmt)
	}
	return false
}

// setsPathOrSequence recognises the two queries that pg_dump writes.
func setsPathOrSequence(query *pg.SelectStmt) bool {
	if len(query.TargetList) != 1 || len(query.FromClause) > 0 || query.IntoClause != nil || query.WithClause != nil || query.WhereClause != nil {
		return false
	}
	call := query.TargetList[0].GetResTarget().GetVal().GetFuncCall()
	if len(call.GetArgs()) == 0 || slices.ContainsFunc(call.Args, func(arg *pg.Node) bool { return arg.GetAConst() == nil }) {
		return false
	}
	name := parse.BuiltinName(call.Funcname)
	return name == "setval" || name == "set_config" && slices.Contains(harmlessSettings, settingWord(call.Args[0]))
}

func checkSetting(set *pg.VariableSetStmt, at source.Place) error {
	name := strings.ToLower(set.Name)
	spellings, fixed := fixedSettings[name]
	switch {
	case slices.Contains(harmlessSettings, name), set.Kind == pg.VariableSetKind_VAR_RESET_ALL:
		return nil
	case !fixed:
		return at.Unsupported("the setting " + strconv.Quote(name)).Hintf("leave it out: views are answered under PostgreSQL's default settings")
	case len(set.Args) == 0 || len(set.Args) == 1 && slices.Contains(spellings, settingWord(set.Args[0])):
		return nil
	}
	return at.Mistakef("the setting %s is always '%s', and another value could change an answer", name, spellings[0])
}

// settingWord is a string or an integer in lower case, and empty for anything else.
func settingWord(arg *pg.Node) string {
	if number := arg.GetAConst().GetIval(); number != nil {
		return strconv.Itoa(int(number.Ival))
	}
	return strings.ToLower(arg.GetAConst().GetSval().GetSval())
}

// withoutStorage drops PostgreSQL's storage parameters from a table's options.
func withoutStorage(list []*pg.Node) []*pg.Node {
	return slices.DeleteFunc(slices.Clone(list), func(node *pg.Node) bool {
		def := node.GetDefElem()
		return def.Defnamespace == "toast" || strings.HasPrefix(def.Defname, "autovacuum_") || slices.Contains([]string{
			"fillfactor", "log_autovacuum_min_duration", "oids", "parallel_workers", "toast_tuple_target",
			"user_catalog_table", "vacuum_index_cleanup", "vacuum_truncate",
		}, def.Defname)
	})
}
