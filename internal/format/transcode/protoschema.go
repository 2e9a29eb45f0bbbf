package transcode

import (
	"context"
	"encoding/base64"
	"io/fs"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"viewd/internal/registry"
)

// mainFile is the name of the schema's own text in errors. No import can be mistaken for it.
const mainFile = "<schema>"

// protoImports is the files that a Confluent registry supplies itself, and so does not
// list as references. Only their fields matter here.
var protoImports = map[string]string{
	"confluent/type/decimal.proto": "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }",
	"google/type/calendar_period.proto": "enum CalendarPeriod { CALENDAR_PERIOD_UNSPECIFIED = 0; DAY = 1; WEEK = 2; FORTNIGHT = 3; " +
		"MONTH = 4; QUARTER = 5; HALF = 6; YEAR = 7; }",
	"google/type/color.proto": `import "google/protobuf/wrappers.proto"; ` +
		"message Color { float red = 1; float green = 2; float blue = 3; google.protobuf.FloatValue alpha = 4; }",
	"google/type/date.proto": "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }",
	"google/type/datetime.proto": `import "google/protobuf/duration.proto"; ` +
		"message DateTime { int32 year = 1; int32 month = 2; int32 day = 3; int32 hours = 4; int32 minutes = 5; int32 seconds = 6; " +
		"int32 nanos = 7; oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; } } " +
		"message TimeZone { string id = 1; string version = 2; }",
	"google/type/dayofweek.proto": "enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2; WEDNESDAY = 3; " +
		"THURSDAY = 4; FRIDAY = 5; SATURDAY = 6; SUNDAY = 7; }",
	"google/type/decimal.proto":  "message Decimal { string value = 1; }",
	"google/type/expr.proto":     "message Expr { string expression = 1; string title = 2; string description = 3; string location = 4; }",
	"google/type/fraction.proto": "message Fraction { int64 numerator = 1; int64 denominator = 2; }",
	"google/type/interval.proto": `import "google/protobuf/timestamp.proto"; ` +
		"message Interval { google.protobuf.Timestamp start_time = 1; google.protobuf.Timestamp end_time = 2; }",
	"google/type/latlng.proto": "message LatLng { double latitude = 1; double longitude = 2; }",
	"google/type/money.proto":  "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }",
	"google/type/month.proto": "enum Month { MONTH_UNSPECIFIED = 0; JANUARY = 1; FEBRUARY = 2; MARCH = 3; APRIL = 4; MAY = 5; JUNE = 6; " +
		"JULY = 7; AUGUST = 8; SEPTEMBER = 9; OCTOBER = 10; NOVEMBER = 11; DECEMBER = 12; }",
	"google/type/phone_number.proto": "message PhoneNumber { message ShortCode { string region_code = 1; string number = 2; } " +
		"oneof kind { string e164_number = 1; ShortCode short_code = 2; } string extension = 3; }",
	"google/type/postal_address.proto": "message PostalAddress { int32 revision = 1; string region_code = 2; string language_code = 3; " +
		"string postal_code = 4; string sorting_code = 5; string administrative_area = 6; string locality = 7; string sublocality = 8; " +
		"repeated string address_lines = 9; repeated string recipients = 10; string organization = 11; }",
	"google/type/quaternion.proto": "message Quaternion { double x = 1; double y = 2; double z = 3; double w = 4; }",
	"google/type/timeofday.proto":  "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }",
}

// parseProto returns the file as a type whose nested messages are those at its top.
func parseProto(schema *registry.Schema) (*Type, error) {
	files := protoFiles{mainFile: schema.Text}
	for _, reference := range slices.DeleteFunc(slices.Clone(schema.References), func(r registry.Reference) bool { return r.Name == mainFile }) {
		files[reference.Name] = reference.Text
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(files), MaxParallelism: 1}
	compiled, err := compiler.Compile(context.Background(), mainFile)
	if err != nil {
		return nil, err
	}
	b := protoBuilder{}
	return &Type{proto: protoType{nested: b.nested(compiled[0].Messages())}}, nil
}

// protoFiles is the texts of a schema's files, by the path that imports them.
type protoFiles map[string]string

// FindFileByPath takes a file that nobody has for an empty one. It may have been imported
// only for its options, and otherwise the type that is missing makes the error.
func (f protoFiles) FindFileByPath(path string) (protocompile.SearchResult, error) {
	text, given := f[path]
	switch builtIn := protoImports[path]; {
	case given:
	case strings.HasPrefix(path, "google/protobuf/"):
		return protocompile.SearchResult{}, fs.ErrNotExist
	case builtIn != "":
		text = `syntax = "proto3"; package ` + strings.ReplaceAll(path[:strings.LastIndexByte(path, '/')], "/", ".") + "; " + builtIn
	}
	if file := serialized(text); file != nil {
		file.Name = &path
		return protocompile.SearchResult{Proto: file}, nil
	}
	if nesting(text) > maxDepth {
		return protocompile.SearchResult{}, errDeep
	}
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(path, strings.NewReader(text), handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	result, err := parser.ResultFromAST(tree, false, handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	simplifyOptions(result.FileDescriptorProto().ProtoReflect())
	return protocompile.SearchResult{Proto: result.FileDescriptorProto()}, nil
}

// serialized reads a file that is a descriptor in base64, as some clients register them and
// the embedded registry keeps them. It returns nil for text.
func serialized(text string) *descriptorpb.FileDescriptorProto {
	file := new(descriptorpb.FileDescriptorProto)
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(data) == 0 || (proto.UnmarshalOptions{RecursionLimit: maxDepth}).Unmarshal(data, file) != nil {
		return nil
	}
	nameFields(file.MessageType)
	return file
}

// nameFields gives fields the JSON names that a descriptor may leave out, and the compiler needs.
func nameFields(messages []*descriptorpb.DescriptorProto) {
	for _, m := range messages {
		for _, field := range m.Field {
			field.JsonName = field.Name
		}
		nameFields(m.NestedType)
	}
}

// nesting is how deep a file's braces go, since compiling takes memory by the square of that.
func nesting(text string) (deepest int) {
	depth := 0
	for _, c := range []byte(text) {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		deepest = max(deepest, depth)
	}
	return deepest
}

// simplifyOptions drops custom options, which never bear on decoding.
func simplifyOptions(m protoreflect.Message) {
	if options, ok := m.Interface().(*descriptorpb.MessageOptions); ok {
		adoptMapEntry(options)
	}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Name() == "uninterpreted_option":
			dropCustomOptions(v.List())
		case field.Message() == nil:
		case field.IsList():
			for i := range v.List().Len() {
				simplifyOptions(v.List().Get(i).Message())
			}
		default:
			simplifyOptions(v.Message())
		}
		return true
	})
}

func dropCustomOptions(options protoreflect.List) {
	kept := 0
	for i := range options.Len() {
		option := options.Get(i)
		names := option.Message().Interface().(*descriptorpb.UninterpretedOption).GetName()
		if !slices.ContainsFunc(names, (*descriptorpb.UninterpretedOption_NamePart).GetIsExtension) {
			options.Set(kept, option)
			kept++
		}
	}
	options.Truncate(kept)
}

// adoptMapEntry accepts a map's entry that is spelt out, as Confluent prints them and no
// compiler allows. Being in the text, such an entry has a message index, which is recorded
// in an option that means nothing here.
func adoptMapEntry(options *descriptorpb.MessageOptions) {
	spelt := func(o *descriptorpb.UninterpretedOption) bool {
		return o.GetName()[0].GetNamePart() == "map_entry" && o.GetIdentifierValue() == "true"
	}
	if slices.ContainsFunc(options.UninterpretedOption, spelt) {
		options.UninterpretedOption, options.MapEntry, options.Deprecated = nil, new(true), new(true)
	}
}

// hasIndex reports whether a message stands in the text of its file.
func hasIndex(m protoreflect.MessageDescriptor) bool {
	options, _ := m.Options().(*descriptorpb.MessageOptions)
	return !m.IsMapEntry() || options.GetDeprecated()
}
