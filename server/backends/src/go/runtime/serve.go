package served

import (
	regreenflag "flag"
	regreenregexp "regexp"
	regreentesting "testing"

	regreen_ "regreenprobe"
)

func TestRegreenServe(*regreentesting.T) {
	patterns := map[string]*regreenregexp.Regexp{}
	matches := func(pattern, name string) (bool, error) {
		if patterns[pattern] == nil {
			patterns[pattern] = regreenregexp.MustCompile(pattern)
		}
		return patterns[pattern].MatchString(name), nil
	}
	regreen_.Serve(func(name, pattern string) (bool, bool) {
		test, found := regreen_.Tests[name].(func(*regreentesting.T))
		if !found || regreenflag.Set("test.run", pattern) != nil {
			return false, false
		}
		return true, regreentesting.RunTests(matches, []regreentesting.InternalTest{{Name: name, F: func(t *regreentesting.T) {
			regreen_.Watch(t)
			test(t)
		}}})
	})
}
