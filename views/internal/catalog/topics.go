package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"viewd/views/internal/source"
)

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

type topicRole int

// In the order in which roles claim a topic: a clash is blamed on the later one.
const (
	input topicRole = iota
	deadLetters
	output
)

type topicUse struct {
	source.Value
	role  topicRole
	owner string
}

func (u topicUse) String() string {
	return fmt.Sprintf([...]string{
		input: "the input of table %q", deadLetters: "the dead-letter topic of table %q", output: "the output of view %q",
	}[u.role], u.owner)
}

// useTopic reads an option that names a topic, and records the use.
func (c *Catalog) useTopic(o *options, option, fallback string, role topicRole, owner *Relation) string {
	v, given := o.values[option]
	if !given {
		v = source.Value{Place: owner.Place, Name: option, Text: fallback}
	}
	if !topicName.MatchString(v.Text) || v.Text == "." || v.Text == ".." {
		o.note(v.Mistakef("%q cannot be the name of a Kafka topic", v.Text).
			Hintf("set %s to at most 249 ASCII letters, digits, dots, underscores and hyphens", option))
	}
	c.topics[role] = append(c.topics[role], topicUse{v, role, owner.Name})
	return v.Text
}

// checkTopics lets tables share an input or a dead-letter topic, and nothing else be shared.
func (c *Catalog) checkTopics() error {
	var mistakes []error
	first := map[string]topicUse{}
	for _, uses := range c.topics {
		for _, use := range uses {
			// Kafka lets no two topics differ only in dots and underscores.
			folded := strings.ReplaceAll(use.Text, ".", "_")
			var m *source.Mistake
			switch other, taken := first[folded]; {
			case use.Text == "viewd."+c.pipeline+".progress":
				m = use.Mistakef("topic %q holds this pipeline's progress, so it cannot be %s", use.Text, use)
			case !taken:
				first[folded] = use
			case other.Text != use.Text && use.role != input:
				m = use.Mistakef("to Kafka, topic %q collides with %q, %s", use.Text, other.Text, other)
			case other.role != use.role || use.role == output:
				m = use.Mistakef("topic %q is %s, so it cannot be %s", use.Text, other, use)
			}
			if m != nil {
				mistakes = append(mistakes, m.Hintf("name another with the option %s", use.Name))
			}
		}
	}
	return errors.Join(mistakes...)
}
