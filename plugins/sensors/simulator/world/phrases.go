package world

import (
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strings"
)

//go:embed phrases.txt
var phrasesText string

// phrasebook holds the ways to say each symbol.
var phrasebook = readPhrasebook(phrasesText)

// vocabulary is every word of the phrasebook, as often as it occurs there. A recogniser mishears into it.
var vocabulary = listWords(phrasebook)

var (
	choice = regexp.MustCompile(`\([^()]*\)`)
	slot   = regexp.MustCompile(`<[a-z-]+>`)
)

func readPhrasebook(text string) map[string][]string {
	book, section := map[string][]string{}, ""
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			section = strings.Trim(line, "[]")
		default:
			book[section] = append(book[section], strings.Split(line, " / ")...)
		}
	}
	return book
}

func listWords(book map[string][]string) []string {
	var words []string
	for _, symbol := range slices.Sorted(maps.Keys(book)) {
		if symbol != "robot" {
			text := slot.ReplaceAllString(strings.Join(book[symbol], " "), " ")
			words = append(words, strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ()|,?:", r) })...)
		}
	}
	return words
}

// expand makes each (choice|of words) and fills each <slot>, until none is left.
func expand(luck chance, text string, fill func(slot string) string) string {
	for strings.ContainsAny(text, "(<") {
		for strings.Contains(text, "(") {
			text = choice.ReplaceAllStringFunc(text, func(c string) string { return pick(luck, strings.Split(c[1:len(c)-1], "|")) })
		}
		text = slot.ReplaceAllStringFunc(text, func(s string) string { return fill(s[1 : len(s)-1]) })
	}
	return strings.ReplaceAll(strings.Join(strings.Fields(text), " "), " ,", ",")
}

func addName(luck chance, text, name string) string {
	if luck.happens(0.7) {
		return name + ", " + text
	}
	return text + " " + name
}

// topic is a quiz question and its possible answers.
type topic struct {
	question string
	options  []string
}

func drawTopic(luck chance) topic {
	question, options, _ := strings.Cut(pick(luck, phrasebook["topic"]), ": ")
	return topic{question, strings.Split(options, ", ")}
}
