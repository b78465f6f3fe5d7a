(* Statements that a certificate may cite, proved once. The exporter finds each by the text of its statement,
   which must be as `statements.py` prints it, with `<` and `<=` for `>` and `>=`. *)
Require Import Lia.
From Mplproof Require Import Logic Sums Gamma.
Open Scope R_scope.

Lemma choose_zero n : choose n 0 = 1%nat. Proof. now destruct n. Qed.
Lemma choose_below_power_of_two n : forall k, (choose (S n) k < 2 ^ S n)%nat.
Proof.
  induction n; [intros [|[|k]]; cbn; lia|]. intros [|k]; [generalize (IHn O); cbn; lia|].
  generalize (IHn k) (IHn (S k)). cbn [choose Nat.pow]. lia.
Qed.
Lemma choose_below_quotient n k : INR (choose n k) * INR (fact k) <= INR n ^ k.
Proof.
  induction k; [rewrite choose_zero; cbn; lra|]. rewrite fact_simpl, mult_INR, <- Rmult_assoc, choose_step. cbn [pow].
  pose proof (nonneg_mul (pos_INR (choose n k)) (pos_INR (fact k))). generalize (pos_INR n) (pos_INR k). nra.
Qed.
Lemma choose_positive n : forall k, (k <= n -> 1 <= choose n k)%nat.
Proof. induction n; intros [|k] L; cbn; try lia. generalize (IHn k). lia. Qed.
Lemma choose_above_power n k j : (j <= k <= n)%nat -> (0 < k)%nat ->
  (INR n / INR k) ^ j * INR (choose k j) <= INR (choose n j).
Proof.
  intros L K%lt_0_INR. induction j; [rewrite !choose_zero; cbn; lra|]. specialize (IHj ltac:(lia)).
  apply Rmult_le_reg_r with (INR (S j)); [apply lt_0_INR; lia|]. rewrite Rmult_assoc, !choose_step. cbn [pow].
  assert (J : INR j < INR k) by (apply lt_INR; lia). assert (N : INR k <= INR n) by (apply le_INR; lia).
  set (r := INR n / INR k) in *. assert (E : INR n = r * INR k) by (unfold r; field; lra). assert (1 <= r) by nra.
  assert (P : 0 <= r ^ j * INR (choose k j)) by (apply nonneg_mul; [apply pow_le; lra | apply pos_INR]).
  apply Rle_trans with (r ^ j * INR (choose k j) * (r * (INR k - INR j))); [lra|].
  pose proof (pos_INR j). apply Rmult_le_compat; nra.
Qed.
Lemma power_below_factorial n : (INR n / exp 1) ^ n <= INR (fact n).
Proof.
  pose proof (INR_fact_lt_0 n) as F. pose proof (exp_pos (INR n)) as E.
  assert (T : forall k, 0 <= / INR (fact k) * INR n ^ k)
    by (intro; apply nonneg_mul; [left; apply Rinv_0_lt_compat, INR_fact_lt_0 | apply pow_le, pos_INR]).
  assert (S : / INR (fact n) * INR n ^ n <= exp (INR n)).
  { eapply Rle_trans; [|apply (sum_incr _ n _ (E1_cvg (INR n)) T)]. revert T. generalize (INR n). intros x T.
    destruct n; [now right|]. generalize (cond_pos_sum _ n T). cbn [sum_f_R0]. lra. }
  unfold Rdiv. rewrite Rpow_mult_distr, pow_inv, (@log_pow n (exp 1) 1 eq_refl), Rmult_1_r, <- INR_IZR_INZ.
  apply Rmult_le_reg_r with (exp (INR n) / INR (fact n)); [now apply pos_div|]. field_simplify; lra.
Qed.
Lemma factorial_below_power n : (fact n <= n ^ n)%nat.
Proof. induction n; [easy|]. generalize (Nat.pow_le_mono_l n (S n) n). rewrite fact_simpl, Nat.pow_succ_r'. nia. Qed.

Lemma vpow_natural x n : vpow (Fin x) (Fin (INR n)) = Fin (x ^ n).
Proof. apply val_pow_natural; now rewrite <- ?INR_IZR_INZ. Qed.
Lemma vfactorial_natural n : vfactorial (Fin (INR n)) = Fin (INR (fact n)). Proof. apply vgamma_natural. Qed.
Lemma vbinomial_integer n k : is_integer k -> exists j, vbinomial (Fin (INR n)) (Fin k) = Fin (INR (choose n j)).
Proof.
  intro K. destruct (Rle_lt_dec 0 k) as [P|P].
  - destruct (integer_natural K P) as [j ->]. exists j. apply vbinomial_natural.
  - exists (S n). rewrite choose_above by lia. pose proof (pos_INR n).
    apply (val_binomial_zero_left (integral_variable K) eq_refl eq_refl); lra.
Qed.
Lemma binomial_sum n x y :
  vsum (fun k => vmul (vmul (vbinomial (Fin (INR n)) k) (vpow (Fin x) k)) (vpow (Fin y) (vsub (Fin (INR n)) k)))
       (Fin 0) (Fin (INR n)) = Fin ((x + y) ^ n).
Proof.
  set (f := fun k : value => _).
  assert (T : forall i, (i < S n)%nat -> f (index_at 0 i) = Fin (C n i * x ^ i * y ^ (n - i))).
  { intros i I. unfold f, index_at, vsub. rewrite Z.add_0_l, <- INR_IZR_INZ. cbn [vadd vneg]. fold (INR n - INR i).
    now rewrite <- minus_INR, vbinomial_natural, !vpow_natural, choose_C by lia. }
  replace (Fin (INR n)) with (last_index 0 (S n)) by (unfold last_index; rewrite INR_IZR_INZ; do 2 f_equal; lia).
  rewrite vsum_real by (intros i I%T; exact (finite_value I)). f_equal.
  rewrite binomial, (@real_sum_ext _ (fun i => C n i * x ^ i * y ^ (n - i))) by now intros i ->%T.
  generalize (fun i => C n i * x ^ i * y ^ (n - i)). clear. intro g. induction n; cbn in *; lra.
Qed.

(* Replaces each nonnegative integer variable by a natural number, and evaluates the functions at those. *)
Ltac use_naturals :=
  intros; compute_relation;
  repeat match goal with
         | I : is_integer ?x |- _ => let n := fresh x in destruct (@integer_natural x I ltac:(lra)) as [n ->]; clear I
         end;
  rewrite ?vbinomial_natural, ?vfactorial_natural, ?vpow_natural.
Ltac divide := rewrite (val_div eq_refl eq_refl) by first [apply INR_fact_neq_0 | apply exp_neq_0 | lra].
Lemma choose_diagonal n : choose n n = 1%nat.
Proof. induction n; [easy|]. cbn. rewrite IHn, choose_above; lia. Qed.
Lemma INR_two_power n : (2 ^ n)%R = INR (2 ^ n). Proof. now rewrite pow_INR. Qed.

Section Statements.
Import Formula.

Theorem floor_definition : forall x : R, x - 1 < floor x /\ floor x <= x.
Proof. exact floor_bounds. Qed.

Theorem ceil_definition : forall x : R, x <= ceil x /\ ceil x < x + 1.
Proof. exact ceil_bounds. Qed.

Theorem binomial_theorem : forall n x y : R, is_integer n -> 0 <= n ->
  sum (fun k => binomial n k * x ^ k * y ^ (n - k)) 0 n == (x + y) ^ n.
Proof. use_naturals. cbn [vadd]. now rewrite binomial_sum, vpow_natural. Qed.

Theorem factorial_at_least_one : forall n : R, is_integer n -> 0 <= n -> 1 <= factorial n.
Proof. use_naturals. apply vle_finite, (le_INR 1), lt_O_fact. Qed.

Theorem factorial_lower_bound : forall n : R, is_integer n -> 0 <= n -> (n / e) ^ n <= factorial n.
Proof. use_naturals. cbn [vexp]. divide. rewrite vpow_natural. apply vle_finite, power_below_factorial. Qed.

Theorem factorial_upper_bound : forall n : R, is_integer n -> 0 <= n -> factorial n <= n ^ n.
Proof. use_naturals. rewrite <- pow_INR. apply vle_finite, le_INR, factorial_below_power. Qed.

Theorem binomial_nonnegative : forall n k : R, is_integer n -> is_integer k -> 0 <= n -> 0 <= binomial n k.
Proof. intros n k N K P. use_naturals. destruct (vbinomial_integer n0 k K) as [j ->]. apply vle_finite, pos_INR. Qed.

Theorem binomial_at_least_one : forall n k : R, is_integer n -> is_integer k -> 0 <= k -> k <= n -> 1 <= binomial n k.
Proof. use_naturals. now apply vle_finite, (le_INR 1), choose_positive, INR_le. Qed.

Theorem binomial_below_power_of_two : forall n k : R, is_integer n -> is_integer k -> 1 <= n -> binomial n k < 2 ^ n.
Proof.
  intros n k N K P. use_naturals. destruct (vbinomial_integer n0 k K) as [j ->]. rewrite INR_two_power.
  destruct n0; [cbn in P; lra | apply lt_INR, choose_below_power_of_two].
Qed.

Theorem binomial_below_quotient : forall n k : R, is_integer n -> is_integer k -> 0 <= n -> 0 <= k ->
  binomial n k <= n ^ k / factorial k.
Proof.
  use_naturals. divide. apply vle_finite. pose proof (INR_fact_lt_0 k0). pose proof (choose_below_quotient n0 k0).
  apply Rmult_le_reg_r with (INR (fact k0)); [easy|]. field_simplify; lra.
Qed.

Theorem binomial_lower_bound : forall n k : R, is_integer n -> is_integer k -> 1 <= k -> k <= n ->
  (n / k) ^ k <= binomial n k.
Proof.
  use_naturals. divide. rewrite vpow_natural. apply vle_finite. generalize (choose_above_power n0 k0 k0).
  rewrite choose_diagonal, Rmult_1_r. intro L. apply L; [split; [easy | now apply INR_le] | apply INR_lt; cbn; lra].
Qed.

End Statements.
