package spec

import (
	regreenfmt "fmt"
	regreenreflect "reflect"
	regreenspec "testing"
)

// RegreenSpec runs the steps of a scenario, and says at which one it fails.
type RegreenSpec struct {
	step     int
	results  []interface{}
	panicked interface{}
	isUnmet  bool
}

func (spec *RegreenSpec) run(test *regreenspec.T, steps func()) {
	if spec.attempt(steps); spec.panicked != nil {
		kind := map[bool]string{true: "AssertionError", false: "panic"}[spec.isUnmet]
		words := regreenfmt.Sprintf("scenario step %d: %s: %v", spec.step, kind, spec.panicked)
		// The words are heard here.
		test.Fatal(words)
	}
}

func (spec *RegreenSpec) attempt(steps func()) {
	defer func() { spec.panicked = recover() }()
	steps()
}

func (spec *RegreenSpec) got(results ...interface{}) {
	spec.results = results
}

func (spec *RegreenSpec) same(expected ...interface{}) bool {
	isSame := len(expected) == len(spec.results)
	for at := 0; isSame && at < len(expected); at++ {
		isSame = spec.equal(spec.results[at], expected[at])
	}
	return isSame
}

// A constant takes the type of the result, and an empty slice or map is as good as none.
func (spec *RegreenSpec) equal(result, expected interface{}) bool {
	a, b := regreenreflect.ValueOf(result), regreenreflect.ValueOf(expected)
	switch a.Kind() {
	case regreenreflect.Invalid:
	case regreenreflect.Slice, regreenreflect.Map:
		if a.Len() == 0 && (expected == nil || a.Type() == b.Type() && b.Len() == 0) {
			return true
		}
	case regreenreflect.Ptr:
		if expected == nil {
			return a.IsNil()
		}
	default:
		if expected != nil && b.Type().ConvertibleTo(a.Type()) && a.Type().ConvertibleTo(b.Type()) {
			converted := b.Convert(a.Type())
			isWhole := b.Kind() == regreenreflect.Float64 && a.Kind() == regreenreflect.Float32 ||
				regreenreflect.DeepEqual(converted.Convert(b.Type()).Interface(), expected)
			return isWhole && regreenreflect.DeepEqual(result, converted.Interface())
		}
	}
	return regreenreflect.DeepEqual(result, expected)
}

func (spec *RegreenSpec) returned(isRight bool) {
	words := "it returns"
	for at, result := range spec.results {
		if words += map[bool]string{true: " ", false: ", "}[at == 0]; result == nil {
			words += "nil"
		} else if problem, is := result.(error); is {
			words += regreenfmt.Sprintf("<%v>", problem)
		} else if kind := regreenreflect.ValueOf(result).Kind(); kind >= regreenreflect.Uint && kind <= regreenreflect.Uint64 {
			words += regreenfmt.Sprintf("%d", result)
		} else {
			words += regreenfmt.Sprintf("%#v", result)
		}
	}
	spec.demand(isRight, words)
}

func (spec *RegreenSpec) raised() {
	spec.demand(spec.panicked != nil, "it returns without a panic")
}

func (spec *RegreenSpec) holds(isTrue bool) {
	spec.demand(isTrue, "")
}

func (spec *RegreenSpec) demand(isMet bool, words string) {
	if spec.isUnmet = !isMet; spec.isUnmet {
		panic(words)
	}
}
