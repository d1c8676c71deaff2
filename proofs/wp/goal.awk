# Rewrites a goal of Why3's, a declaration at a time, so that Z3's triggers work on it. Each rule
# keeps the meaning or drops a hypothesis. Trusted.
BEGIN { RS = "" }

# A product with a numeral is linear.
{
    while (match($0, /\(c\.(times|div_by|mod_by) (\(- )?[0-9]/))
        $0 = substr($0, 1, RSTART) "n" substr($0, RSTART + 2)
}

# A map from addresses is a memory of laws.smt2. Any other is an array.
{
    gsub(/\(Array c\.addr Int\)/, "c.Ints")
    gsub(/\(Array c\.addr c\.addr\)/, "c.Addresses")
    gsub(/\(Array c\.addr Bool\)/, "c.Bools")
    gsub(/\(get\.Int /, "(select ")
    gsub(/\(set\.Int /, "(store ")
}

# That each cell of a memory is in its type's range, by object and offset.
$2 ~ /^is_.*_chunk$/ {
    type = $2
    sub(/_chunk$/, "", type)
    print "(define-fun " $2 " ((m c.Ints)) Bool (forall ((b Int) (o Int)) (!"
    print "  (" type " (select (select m b) o)) :pattern ((select (select m b) o)))))"
    next
}

# An object's first element is at the object's address, which Z3 can then treat as a constant.
{
    while (match($0, /\(shift_[A-Za-z0-9_]*[ \n]+\(global[ \n]+G_[A-Za-z0-9_]*\)[ \n]+0\)/)) {
        object = substr($0, RSTART, RLENGTH)
        sub(/^[^ \n]*[ \n]+/, "", object)
        sub(/[ \n]+0\)$/, "", object)
        $0 = substr($0, 1, RSTART - 1) object substr($0, RSTART + RLENGTH)
    }
}

# The address of an array's element is defined by arithmetic, on which nothing can be triggered. So
# it becomes a function of its own, with the same value.
$1 == ";;" && $2 ~ /^shift_/ {
    f = "c." $2
    distance = $0
    sub(/.*\(shift p /, "", distance)
    sub(/\)\)$/, "", distance)
    print "(declare-fun " f " (Int Int) Int)"
    print "(define-fun " $2 " ((p c.addr) (k Int)) c.addr (c.at (c.base p) (" f " (c.offset p) k)))"
    print "(assert (forall ((o Int) (k Int)) (!"
    print "  (= (" f " o k) (+ o " distance ")) :pattern ((" f " o k)))))"
    print "(assert (forall ((o Int) (j Int) (k Int)) (!"
    print "  (or (= j 0) (= (" f " (" f " o j) k) (" f " o (+ j k))))"
    print "  :pattern ((" f " (" f " o j) k)) :weight 3)))"
    next
}

# WP's lemmas about a defined function would have no trigger, once the definition is expanded.
$3 == "(define-fun" { defined[$2] = 1 }
$2 ~ /^Q_/ {
    subject = $2
    sub(/^Q_T?/, "", subject)
    sub(/_(update|eqmem|havoc)_[A-Za-z0-9]*$/, "", subject)
    if (subject in defined) next
}

# ANY_SIZE, in objects.h.
$2 ~ /^Q_G_.*_linked$/ && $NF + 0 >= 140737488355328 { next }

# A predicate keeps its name, and is unfolded on demand, so that Z3 sees at once that it still holds
# of equal arguments. With `named` as "pure", those that read memory are expanded all the same.
$2 ~ /^P_/ && $2 !~ /_clauses$/ && $3 == "(define-fun" && $5 != "()" {
    end = index($0, ") Bool\n")
    start = index($0, "((") + 1
    parameters = substr($0, start, end - start)
    if (end && (named == "all" || parameters !~ /c\.(Ints|Addresses|Bools)/)) {
        types = names = parameters
        gsub(/\(Array Int Int\)/, "c.Table", types)
        gsub(/\([^ ]* |\)/, "", types)
        gsub(/ (\(Array Int Int\)|[^ ()]*)\)/, "", names)
        gsub(/\(/, "", names)
        use = "(" $2 " " names ")"
        print "(declare-fun " $2 " (" types ") Bool)"
        print "(assert (forall (" parameters ") (! (= " use substr($0, end + 6)
        print "  :pattern (" use "))))"
        next
    }
}

{ print }
