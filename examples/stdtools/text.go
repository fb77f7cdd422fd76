package stdtools

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolcrib/toolcrib/catalog"
)

const (
	maxPatternBytes = 200
	maxPatternSteps = 200
	maxMatches      = 100
)

type textArgs struct {
	Text string `json:"text"`
}

type searchArgs struct {
	Text   string `json:"text"`
	Search string `json:"search"`
}

type replaceArgs struct {
	Text string `json:"text"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

type splitArgs struct {
	Text      string `json:"text"`
	Separator string `json:"separator"`
}

type countArgs struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
}

type patternArgs struct {
	Text    string `json:"text"`
	Pattern string `json:"pattern"`
}

type textPairArgs struct {
	A string `json:"a"`
	B string `json:"b"`
}

func textTools() []catalog.Tool {
	return []catalog.Tool{
		onText("uppercase", "Change text to upper case, all capital letters.", strings.ToUpper),
		onText("lowercase", "Change text to lower case.", strings.ToLower),
		onText("title_case", "Capitalize the first letter of each word.", func(s string) string { return regexp.MustCompile(`\S+`).ReplaceAllStringFunc(s, capitalize) }),
		onText("snake_case", "Turn a phrase into a snake_case identifier.", func(s string) string { return strings.Join(words(s), "_") }),
		onText("camel_case", "Turn a phrase into a camelCase identifier.", camelCase),
		onText("slugify", "Turn a title into a URL slug, in kebab-case.", func(s string) string { return strings.Join(words(s), "-") }),
		onText("acronym", "Make an acronym from the initials of a phrase.", func(s string) string {
			return strings.ToUpper(string(mapped(words(s), func(w string) rune { return []rune(w)[0] })))
		}),
		onText("reverse_text", "Reverse a string, spelling it backwards.", reverse),
		onText("reverse_words", "Reverse the order of the words in a sentence.", func(s string) string { return strings.Join(reversed(strings.Fields(s)), " ") }),
		onText("trim_whitespace", "Strip white space from the start and end of text.", strings.TrimSpace),
		onText("collapse_whitespace", "Replace each run of white space with a single space.", func(s string) string { return strings.Join(strings.Fields(s), " ") }),
		onText("remove_punctuation", "Remove all punctuation marks from text.", func(s string) string { return strings.Join(strings.FieldsFunc(s, unicode.IsPunct), "") }),
		onText("count_characters", "Count the characters in text to get its length.", utf8.RuneCountInString),
		onText("count_bytes", "Count the bytes that text takes in UTF-8.", func(s string) int { return len(s) }),
		onText("count_words", "Count the words in text.", func(s string) int { return len(strings.Fields(s)) }),
		onText("count_lines", "Count the lines in text.", func(s string) int { return len(lines(s)) }),
		onText("count_vowels", "Count the vowels a, e, i, o and u in text.", func(s string) int { return len(findAll(`(?i)[aeiou]`, s)) }),
		onText("word_frequencies", "Count how often each word appears in text.", func(s string) map[string]int {
			counts := map[string]int{}
			for _, w := range words(s) {
				counts[w]++
			}
			return counts
		}),
		onText("longest_word", "Find the longest word in text.", func(s string) string {
			return slices.MaxFunc(append(words(s), ""), func(a, b string) int { return utf8.RuneCountInString(a) - utf8.RuneCountInString(b) })
		}),
		onText("is_palindrome", "Check whether a word or phrase is a palindrome.", func(s string) bool { return letters(s) == reverse(letters(s)) }),
		onText("sort_lines", "Sort lines of text alphabetically.", func(s string) string {
			return strings.Join(slices.SortedStableFunc(slices.Values(lines(s)), func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }), "\n")
		}),
		onText("unique_lines", "Remove duplicate lines from text, keeping the first of each.", uniqueLines),
		onText("extract_numbers", "Extract the numbers that appear in text.", func(s string) []string { return findAll(`-?\d+(\.\d+)?`, s) }),
		onText("extract_emails", "Extract the email addresses that appear in text.", func(s string) []string { return findAll(`[\w.+-]+@[\w-]+(\.[\w-]+)+`, s) }),
		onText("extract_urls", "Extract the web links that appear in text.", func(s string) []string { return findAll(`https?://[^\s<>"]*[\w/]`, s) }),
		onText("code_points", "List the Unicode code point of each character.", func(s string) string { return fmt.Sprintf("%U", []rune(s)) }),
		total("contains_text", "Check whether text contains a substring.", func(in searchArgs) bool { return strings.Contains(in.Text, in.Search) }),
		total("starts_with", "Check whether text starts with a prefix.", func(in searchArgs) bool { return strings.HasPrefix(in.Text, in.Search) }),
		total("ends_with", "Check whether text ends with a suffix.", func(in searchArgs) bool { return strings.HasSuffix(in.Text, in.Search) }),
		total("count_occurrences", "Count how many times a letter or substring occurs in text.", func(in searchArgs) int { return strings.Count(in.Text, in.Search) }),
		total("split_text", "Split text into a list at a separator.", func(in splitArgs) []string { return strings.Split(in.Text, in.Separator) }),
		total("is_anagram", "Check whether two words or phrases are anagrams.", func(in textPairArgs) bool {
			sorted := func(s string) []rune { return slices.Sorted(slices.Values([]rune(letters(s)))) }
			return slices.Equal(sorted(in.A), sorted(in.B))
		}),
		fallible("replace_text", "Find and replace every occurrence of a substring.", func(in replaceArgs) (string, error) {
			if strings.Count(in.Text, in.Old)*len(in.New) > maxResultBytes {
				return "", errTooLong
			}
			return strings.ReplaceAll(in.Text, in.Old, in.New), nil
		}),
		fallible("repeat_text", "Repeat text a number of times.", func(in countArgs) (string, error) {
			if err := within("count", int64(in.Count), 0, int64(maxResultBytes/max(1, len(in.Text)))); err != nil {
				return "", err
			}
			return strings.Repeat(in.Text, in.Count), nil
		}),
		fallible("truncate_text", "Shorten text to its first characters.", func(in countArgs) (string, error) {
			if in.Count < 0 {
				return "", catalog.Errorf("count must not be negative")
			}
			runes := []rune(in.Text)
			return string(runes[:min(in.Count, len(runes))]), nil
		}),
		fallible("regex_find", "Find the first 100 matches of a regular expression in text.", regexFind),
	}
}

// onText makes a tool from a function of any text.
func onText[Out any](name, description string, fn func(string) Out) catalog.Tool {
	return total(name, description, func(in textArgs) Out { return fn(in.Text) })
}

// parser makes a tool from a function that may reject its text.
func parser[Out any](name, description string, fn func(string) (Out, error)) catalog.Tool {
	return fallible(name, description, func(in textArgs) (Out, error) { return fn(in.Text) })
}

// words returns the runs of letters and digits in s, in lower case, without apostrophes.
func words(s string) []string {
	return findAll(`[\pL\pM\pN]+`, strings.NewReplacer("'", "", "’", "").Replace(strings.ToLower(s)))
}

func letters(s string) string { return strings.Join(words(s), "") }

func lines(s string) []string {
	return mapped(slices.Collect(strings.Lines(s)), func(line string) string { return strings.TrimRight(line, "\r\n") })
}

func findAll(pattern, s string) []string {
	return append([]string{}, regexp.MustCompile(pattern).FindAllString(s, -1)...)
}

func reversed[E any](s []E) []E {
	slices.Reverse(s)
	return s
}

func reverse(s string) string { return string(reversed([]rune(s))) }

func capitalize(word string) string {
	first, size := utf8.DecodeRuneInString(word)
	return string(unicode.ToTitle(first)) + word[size:]
}

func camelCase(s string) string {
	parts := words(s)
	if len(parts) == 0 {
		return ""
	}
	return parts[0] + strings.Join(mapped(parts[1:], capitalize), "")
}

func uniqueLines(s string) string {
	seen := map[string]bool{}
	return strings.Join(slices.DeleteFunc(lines(s), func(line string) bool {
		repeated := seen[line]
		seen[line] = true
		return repeated
	}), "\n")
}

func regexFind(in patternArgs) ([]string, error) {
	if len(in.Pattern) > maxPatternBytes {
		return nil, catalog.Errorf("the pattern is over %d bytes", maxPatternBytes)
	}
	parsed, err := syntax.Parse(in.Pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	// Counted repeats let a short pattern grow, so the limit is on its expansion.
	if prog, err := syntax.Compile(parsed.Simplify()); err != nil || len(prog.Inst) > maxPatternSteps {
		return nil, catalog.Errorf("the pattern repeats too much")
	}
	re, err := regexp.Compile(in.Pattern)
	if err != nil {
		return nil, err
	}
	return append([]string{}, re.FindAllString(in.Text, maxMatches)...), nil
}
