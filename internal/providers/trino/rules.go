package trino

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"

	"github.com/lab/lab/internal/access"
	"github.com/lab/lab/internal/reconcile"
	"github.com/lab/lab/specs"
)

// Trino refuses comments and unknown keys in rules.json, so lab signs it with three rules that decide nothing:
// one for a user that does not exist, which names the lab, and two for session properties that do not exist,
// which name the revision. Trino checks access to a property before it looks whether there is one, so asking
// to set those two shows which revision it has loaded, whoever asks.
const signedSection = "system_session_properties"

var (
	sectionStart = regexp.MustCompile(`[{,]\s*"` + signedSection + `"\s*:`)
	ownerRule    = regexp.MustCompile(`"user"\s*:\s*"lab-owner:([A-Za-z0-9_-]+)"`)
	revisionRule = regexp.MustCompile(`"lab_revision_([0-9a-f]{12})_allowed"`)
)

func allowedProperty(revision string) string { return "lab_revision_" + revision + "_allowed" }
func deniedProperty(revision string) string  { return "lab_revision_" + revision + "_denied" }

func signature(lab, revision string) []specs.SessionPropertyRule {
	return []specs.SessionPropertyRule{
		{Who: specs.Who{User: specs.Regex("lab-owner:" + lab)}},
		{Property: specs.Regex(allowedProperty(revision)), Allow: true},
		{Property: specs.Regex(deniedProperty(revision))},
	}
}

type rulesAttrs struct {
	// Rules is the file as plain JSON, without an intact signature.
	Rules    map[string]any `json:"rules,omitempty"`
	Revision string         `json:"revision,omitempty"`
	// Unreadable is true for a file that is not JSON, which makes every query fail.
	Unreadable bool `json:"unreadable,omitempty"`
	// Loaded is nil if the server was not asked.
	Loaded *bool `json:"loaded,omitempty"`

	text []byte
}

// renderRules returns the text of rules.json.
func renderRules(lab string, rules specs.TrinoRules) ([]byte, error) {
	if rules.SystemSessionProperties == nil {
		// The signature brings this section into being, so its default has to be written out.
		rules.SystemSessionProperties = []specs.SessionPropertyRule{{Allow: true}}
	}
	unsigned, err := json.Marshal(rules)
	if err != nil {
		return nil, err
	}
	revision := fmt.Sprintf("%.6x", sha256.Sum256(append(unsigned, lab...)))
	rules.SystemSessionProperties = append(signature(lab, revision), rules.SystemSessionProperties...)
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(rules)
	return text.Bytes(), err
}

// parseRules finds the mark by its text, so that a file which was broken by hand is still known as the lab's.
func parseRules(text []byte) (rulesAttrs, reconcile.Mark) {
	attrs := rulesAttrs{text: text}
	var mark reconcile.Mark
	// The rules before the signature are the user's, and may hold any name.
	signed := text
	if start := sectionStart.FindIndex(text); start != nil {
		signed = text[start[0]:]
	}
	if owner := ownerRule.FindSubmatch(signed); owner != nil {
		mark = reconcile.NewMark(string(owner[1]), rulesID)
	}
	if json.Unmarshal(text, &attrs.Rules) != nil || attrs.Rules == nil {
		return rulesAttrs{Unreadable: true, text: text}, mark
	}
	if revision := revisionRule.FindSubmatch(signed); revision != nil {
		var expected []any
		encoded, _ := json.Marshal(signature(mark.Lab, string(revision[1]))) // Plain data always encodes and decodes.
		_ = json.Unmarshal(encoded, &expected)
		if section, _ := attrs.Rules[signedSection].([]any); len(section) >= len(expected) && reflect.DeepEqual(section[:len(expected)], expected) {
			attrs.Revision, attrs.Rules[signedSection] = string(revision[1]), section[len(expected):]
		}
	}
	return attrs, mark
}

func (p *Provider) wantRules(live reconcile.Set) (rulesAttrs, []reconcile.Warning, error) {
	rules, warnings, mirrorErr := access.FromSpec(p.spec, live).TrinoRules()
	text, err := renderRules(p.spec.Name, rules)
	attrs, _ := parseRules(text)
	// Whether the server has loaded a file is news only if that file is to stay.
	found := reconcile.AttrsOf[rulesAttrs](live[rulesID])
	if attrs.Loaded = found.Loaded; found.Loaded != nil && found.Revision == attrs.Revision && reflect.DeepEqual(found.Rules, attrs.Rules) {
		attrs.Loaded = new(true)
	}
	return attrs, warnings, errors.Join(mirrorErr, err)
}
