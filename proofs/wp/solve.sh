# solve.sh WORK FILE: gives Z3 the laws and then one goal of Why3's, under a limit on its work.
# A search that goes astray seldom comes back, so the work is spread over several kinds of search.
left=$1 answer=unknown
while read -r work named split arithmetic seed; do
    [ "$left" -gt 0 ] || break
    [ "$work" -le "$left" ] || work=$left
    left=$((left - work))
    # The limit in seconds only ends a search that has stopped counting.
    answer=$({
        echo "(set-option :auto_config false)"
        echo "(set-option :rlimit $work) (set-option :smt.random_seed $seed)"
        echo "(set-option :smt.case_split $split) (set-option :smt.arith.solver $arithmetic)"
        cat "$WR_PROOFS/laws.smt2"
        awk -v named="$named" -f "$WR_PROOFS/goal.awk" "$2"
    } | "$WR_Z3" -in -T:"${WR_SECONDS-60}")
    case $answer in unknown | timeout) ;; *) break ;; esac
done <<SEARCHES
3000000 all 3 6 0
5000000 pure 1 2 0
6000000 all 5 2 0
8000000 all 1 6 0
20000000 pure 1 2 1
20000000 all 3 2 1
SEARCHES
echo "$answer"
