package regreenprobe

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

const (
	longestWords = 1 << 15
	longestShown = 64
)

// For the coming evaluations. An empty one forces nothing.
var forced []string

// Bool stands around an expression whose values regreen wants to know, and may choose.
// There is one for each type, since a module may be older than generics.
func Bool(terms []string, was bool) bool          { force(terms, was, &was); return was }
func Int(terms []string, was int) int             { force(terms, was, &was); return was }
func Int64(terms []string, was int64) int64       { force(terms, was, &was); return was }
func Float64(terms []string, was float64) float64 { force(terms, was, &was); return was }

func force(terms []string, was, wanted interface{}) {
	if len(said) < longestWords {
		said += fmt.Sprint(clock) + Show(was) + strings.Join(terms, "") + "\n"
	}
	if len(forced) > 0 {
		fmt.Sscan(forced[0], wanted)
		forced = forced[1:]
	}
}

// Show gives a tab and a value, if that is a number, a truth, a text or a short list of those.
func Show(value interface{}) string {
	it := reflect.ValueOf(value)
	kind := it.Kind()
	if (kind == reflect.Slice || kind == reflect.Array) && it.Len() <= longestShown {
		kind = it.Type().Elem().Kind()
	}
	if kind == reflect.Invalid || kind > reflect.Float64 && kind != reflect.String {
		return "\t?"
	}
	shown, _ := json.Marshal(value)
	return fmt.Sprintf("\t%.400s", shown)
}
