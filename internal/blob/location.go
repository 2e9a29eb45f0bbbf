package blob

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	regionName = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
)

// Location says where objects go: in a folder, or else in a bucket. The zero one is nowhere.
type Location struct {
	Folder string

	Bucket, Prefix string
	// Endpoint and Region are empty where the environment is to say.
	Endpoint, Region string
	// Style is how the bucket is addressed.
	Style Style
}

// Style says whether a request has the bucket's name in its path or in its host.
type Style uint8

// The styles.
const (
	DefaultStyle Style = iota
	PathStyle
	HostStyle
)

// ParseLocation reads s3://bucket/prefix?name=value, or a folder's path. Its errors do
// not repeat the text, in which someone may have put a secret.
func ParseLocation(text string) (Location, error) {
	scheme, _, isURL := strings.Cut(text, "://")
	if !isURL && text != "" && !strings.HasPrefix(text, "s3:") {
		return Location{Folder: text}, nil
	}
	u, err := url.Parse(text)
	switch {
	case !isURL || scheme != "s3":
		return Location{}, errors.New("it must be s3://bucket/prefix or the path of a folder")
	case err != nil || u.User != nil || u.Fragment != "" || !bucketName.MatchString(u.Host):
		return Location{}, errors.New("s3:// must be followed by a bucket's name and a prefix; a server goes in ?endpoint=, and credentials in the AWS environment or files")
	}
	l := Location{Bucket: u.Host, Prefix: strings.Trim(path.Clean("/"+u.Path), "/")}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return Location{}, errors.New("its parameters must be name=value, with & between them")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if len(query[name]) > 1 {
			return Location{}, fmt.Errorf("it has the parameter %q twice", name)
		}
		if err := l.set(name, query.Get(name)); err != nil {
			return Location{}, err
		}
	}
	return l, nil
}

func (l *Location) set(name, value string) error {
	switch name {
	case "endpoint":
		l.Endpoint = value
		_, err := ParseEndpoint(value)
		return err
	case "region":
		if l.Region = value; !regionName.MatchString(value) {
			return errors.New("its region must be a name such as eu-west-1")
		}
	case "use_path_style":
		inPath, err := strconv.ParseBool(value)
		if err != nil {
			return errors.New("its use_path_style must be true or false")
		}
		if l.Style = HostStyle; inPath {
			l.Style = PathStyle
		}
	default:
		return fmt.Errorf("it has an unknown parameter, %q; there are endpoint, region and use_path_style", name)
	}
	return nil
}

// ParseEndpoint reads the address of a server.
func ParseEndpoint(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" {
		return nil, errors.New("its endpoint must be an address such as https://host:9000, without credentials")
	}
	return u, nil
}

func (l Location) String() string {
	if l.Bucket == "" {
		return l.Folder
	}
	return "s3://" + path.Join(l.Bucket, l.Prefix)
}
