"""English stop words, and the irregular forms that the stemmer does not handle."""

_STOP_WORDS = """
a about after again also am an and any are as at be because been before being between both but by
can could d did do does doing during each for from had has have having he her here hers herself him
himself his how i if in into is it its itself just ll m many me might more most much my myself no
nor not of on or other our ours ourselves re s shall she should so some such t than that the their
theirs them themselves then there these they this those through to too until us ve very was we were
what when where which while who whom whose why will with would you your yours yourself
"""
# Each group is a base form and its irregular forms, so that `did we choose` finds `we chose`.
# Forms that are also another word, such as `left`, `bit` and `bound`, are left out.
_IRREGULAR = """
become became, begin began begun, break broke broken, bring brought, build built, buy bought,
catch caught, child children, choose chose chosen, come came, draw drew drawn, drive drove driven,
eat ate eaten, feel felt, find found, fly flew flown, forget forgot forgotten, freeze froze frozen,
get got gotten, give gave given, go went gone, grow grew grown, hang hung, hear heard,
hide hid hidden, hold held, index indices, keep kept, know knew known, lose lost, make made,
man men, meet met, override overrode overridden, overwrite overwrote overwritten, pay paid,
rebuild rebuilt, rewrite rewrote rewritten, run ran, say said, see saw seen, sell sold, send sent,
show shown, speak spoke spoken, spend spent, take took taken, teach taught, tell told,
think thought, throw threw thrown, woman women, write wrote written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
BASE_FORMS = {
    form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms
}
