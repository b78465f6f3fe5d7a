(* The gamma function at positive arguments, its recurrence, and binomial coefficients. *)
Require Import Lia.
From Mplproof Require Import Logic.
Open Scope R_scope.
Set Implicit Arguments.
Unset Strict Implicit.

Lemma ln_below_difference a b : 0 < a -> 0 < b -> ln a - ln b <= (a - b) / b.
Proof.
  intros A B. pose proof (exp_ineq1_le (ln a - ln b)) as H. rewrite <- (log_div (log_base A) (log_base B)) in H.
  replace ((a - b) / b) with (a / b - 1) by (field; lra). lra.
Qed.
Lemma rising_positive x n : 0 < x -> 0 < prod_f_R0 (fun k => x + INR k) n.
Proof. intro. induction n; cbn [prod_f_R0]; [cbn | pose proof (pos_INR (S n))]; nra. Qed.
Lemma gauss_term_positive x n : 0 < x -> 0 < gauss_term x n.
Proof. intro. apply pos_div; [apply pos_mul; [apply INR_fact_lt_0 | apply exp_pos] | now apply rising_positive]. Qed.

(* From n = 1 the terms increase, and they decrease when multiplied by exp(x (x + 1)/n). *)
Lemma gauss_term_step x n (m := INR (S n)) : 0 < x ->
  exists d, gauss_term x (S (S n)) = gauss_term x (S n) * exp d /\ 0 <= d <= x * (x + 1) / m - x * (x + 1) / (m + 1).
Proof.
  intro X. assert (M : 0 < m) by (apply lt_0_INR; lia).
  exists (x * (ln (m + 1) - ln m) + (ln (m + 1) - ln (x + (m + 1)))). split.
  - pose proof (rising_positive (S n) X). unfold gauss_term, Rpower.
    rewrite (fact_simpl (S n)), mult_INR, (S_INR (S n)). fold m.
    change (prod_f_R0 ?f (S (S n))) with (prod_f_R0 f (S n) * (x + INR (S (S n)))). rewrite (S_INR (S n)). fold m.
    rewrite Rmult_minus_distr_l. unfold Rminus. rewrite !exp_plus, !exp_Ropp, !exp_ln by lra.
    pose proof (exp_pos (x * ln m)). field. lra.
  - pose proof (@ln_below_difference (m + 1) m ltac:(lra) M) as A.
    pose proof (@ln_below_difference m (m + 1) M ltac:(lra)) as B.
    pose proof (@ln_below_difference (m + 1) (x + (m + 1)) ltac:(lra) ltac:(lra)) as C.
    pose proof (@ln_below_difference (x + (m + 1)) (m + 1) ltac:(lra) ltac:(lra)) as D.
    apply (Rmult_le_compat_l x) in A, B; try lra. split; [lra|].
    assert (0 <= x * x * (x + 1) / (m * (m + 1) * (x + (m + 1)))) as K by (apply nonneg_div; repeat apply pos_mul; nra).
    apply Rle_trans with (x * ((m + 1 - m) / m) + (m + 1 - (x + (m + 1))) / (x + (m + 1))); [lra|].
    apply Rminus_le, Ropp_le_cancel. rewrite Ropp_0. revert K. apply nonneg_cast. field. lra.
Qed.
Lemma gauss_limit x : 0 < x -> exists g, 0 < g /\ Un_cv (gauss_term x) g.
Proof.
  intro X. set (u n := gauss_term x (S n)). set (c n := x * (x + 1) / INR (S n)).
  assert (P : forall n, 0 < u n) by (intro; now apply gauss_term_positive).
  assert (E : forall a b, a <= b -> exp a <= exp b) by (intros a b [L| ->]; [left; now apply exp_increasing | now right]).
  assert (G : Un_growing u).
  { intro n. destruct (gauss_term_step n X) as (d & H & D%proj1%E). rewrite exp_0 in D. specialize (P n). unfold u in *. nra. }
  assert (B : forall n, u n * exp (c n) <= u O * exp (c O)).
  { induction n; [lra|]. destruct (gauss_term_step n X) as (d & H & _ & D). unfold u at 1. rewrite H, Rmult_assoc, <- exp_plus.
    eapply Rle_trans; [|exact IHn]. apply Rmult_le_compat_l; [left; apply P|]. apply E. unfold c. rewrite (S_INR (S n)). lra. }
  destruct (growing_cv u G) as [g C].
  { exists (u O * exp (c O)). intros y [n ->]. specialize (B n). specialize (P n).
    assert (0 <= c n) as K%E by (apply nonneg_div; [nra | apply lt_0_INR; lia]). rewrite exp_0 in K. nra. }
  exists g. split; [generalize (P O) (growing_ineq u g G C O); lra|].
  apply (CV_shift _ 1). revert C. apply Un_cv_ext. intro. now rewrite Nat.add_1_r.
Qed.
Lemma gauss_limit_step x g : 0 < x -> Un_cv (gauss_term x) g -> Un_cv (gauss_term (x + 1)) (g * x).
Proof.
  intros X C. assert (K : forall c, Un_cv (fun _ => c) c) by (intros c e E; exists O; intros; now rewrite R_dist_eq).
  assert (I : Un_cv (fun n => / (x + 1 + INR (n + 1))) 0).
  { apply cv_infty_cv_0. intro M. destruct (archimed M) as [L _]. exists (Z.to_nat (up M)). intros n G.
    assert (up M <= Z.of_nat (n + 1))%Z as U%IZR_le by lia. rewrite INR_IZR_INZ. lra. }
  apply (CV_shift _ 1). replace (g * x) with (g * (x * (1 - (x + 1) * 0))) by ring.
  generalize (CV_mult _ _ _ _ (CV_shift' _ 1 _ C) (CV_mult _ _ _ _ (K x) (CV_minus _ _ _ _ (K 1) (CV_mult _ _ _ _ (K (x + 1)) I)))).
  apply Un_cv_ext. intro n. assert (M : 0 < INR (n + 1)) by (apply lt_0_INR; lia). revert M. generalize (n + 1)%nat. intros m M.
  assert (S : forall j, prod_f_R0 (fun k => x + 1 + INR k) j = prod_f_R0 (fun k => x + INR k) j * (x + 1 + INR j) / x).
  { induction j; cbn [prod_f_R0]; [cbn | rewrite IHj, S_INR]; field; lra. }
  unfold gauss_term. rewrite S, Rpower_plus, Rpower_1 by easy. pose proof (rising_positive m X). field. lra.
Qed.

Lemma vgamma_natural n : vgamma (Fin (INR n + 1)) = Fin (INR (fact n)).
Proof.
  rewrite INR_IZR_INZ, <- plus_IZR. unfold vgamma. rewrite if_integer_IZR.
  replace (0 <? _)%Z with true by (symmetry; apply Z.ltb_lt; lia). do 3 f_equal. lia.
Qed.
Lemma vgamma_step x : 0 < x -> exists g, 0 < g /\ vgamma (Fin x) = Fin g /\ vgamma (Fin (x + 1)) = Fin (g * x).
Proof.
  intro X. destruct (Classical_Prop.classic (is_integer x)) as [[z ->]|N].
  - apply lt_IZR in X. replace (IZR z) with (INR (Z.to_nat (z - 1)) + 1) by (rewrite INR_IZR_INZ, <- plus_IZR; f_equal; lia).
    eexists. rewrite vgamma_natural, <- S_INR, vgamma_natural, fact_simpl, mult_INR, Rmult_comm. split; [apply INR_fact_lt_0 | easy].
  - destruct (gauss_limit X) as (g & G & C). exists g. split; [easy|]. unfold vgamma, if_integer.
    destruct Req_EM_T as [E|_]; [destruct N; eexists; exact E|].
    destruct Req_EM_T as [E|_]; [destruct N; exists (Int_part (x + 1) - 1)%Z; rewrite minus_IZR; lra|].
    split; apply the_real_unique; eauto using gauss_limit_step, UL_sequence.
Qed.

Definition lgamma x := match vgamma (Fin x) with Fin g => ln g | _ => 0 end.
Lemma val_gamma a x : a = Fin x -> 0 < x -> vgamma a = Fin (exp (lgamma x)).
Proof. intros -> (g & G & E & _)%vgamma_step. unfold lgamma. now rewrite E, exp_ln. Qed.
Lemma lgamma_step x y : x + 1 = y -> 0 < x -> lgamma y = lgamma x + ln x.
Proof. intros <- X. destruct (vgamma_step X) as (g & G & E & F). unfold lgamma. now rewrite E, F, ln_mult. Qed.
Lemma lgamma_step_back x y : x + 1 = y -> 0 < x -> lgamma x = lgamma y - ln x.
Proof. intros E X. rewrite (lgamma_step E X). lra. Qed.
Lemma lgamma_one : lgamma 1 = 0.
Proof. unfold lgamma. generalize (vgamma_natural 0). cbn [INR]. rewrite Rplus_0_l. intros ->. apply ln_1. Qed.
Fixpoint integer_factorial n := match n with O => 1 | S m => Z.of_nat n * integer_factorial m end%Z.
Lemma val_gamma_integer n r a : a = Fin (IZR (Z.of_nat (S n))) -> integer_factorial n = r -> vgamma a = Fin (IZR r).
Proof.
  intros -> <-. rewrite <- INR_IZR_INZ, S_INR, vgamma_natural, INR_IZR_INZ. do 2 f_equal.
  induction n; [easy|]. now rewrite fact_simpl, Nat2Z.inj_mul, IHn.
Qed.
Lemma undefined_gamma n a : a = Fin (IZR n) -> (0 <? n)%Z = false -> vgamma a = Undefined.
Proof. intros -> E. unfold vgamma. now rewrite if_integer_IZR, E. Qed.
Arguments val_gamma_integer n r [a].
Arguments undefined_gamma n [a].

(* Binomial coefficients. *)
Lemma zero_if_negative_IZR n a : zero_if_negative_integer (IZR n) a = if (n <? 0)%Z then Fin 0 else a.
Proof. apply if_integer_IZR. Qed.
Lemma zero_if_negative_above x a : 0 < x + 1 -> zero_if_negative_integer x a = a.
Proof.
  intro P. unfold zero_if_negative_integer, if_integer. destruct Req_EM_T as [E|]; [|easy].
  destruct (Z.ltb_spec (Int_part x) 0) as [L|]; [|easy]. assert (Int_part x <= -1)%Z as K%IZR_le by lia. lra.
Qed.
Lemma val_binomial a b n k r : a = Fin n -> b = Fin k -> 0 < n + 1 -> 0 < k + 1 -> 0 < n - k + 1 ->
  vdiv (vfactorial a) (vmul (vfactorial b) (vfactorial (vsub a b))) = r -> vbinomial a b = r.
Proof. intros -> -> N K D <-. unfold vbinomial. destruct Rlt_dec; [now rewrite !zero_if_negative_above | lra]. Qed.
Lemma undefined_binomial a b n k : a = Fin n -> b = Fin k -> 0 <= - (n + 1) -> vbinomial a b = Undefined.
Proof. intros -> -> N. unfold vbinomial. destruct Rlt_dec; [lra | easy]. Qed.
Lemma val_binomial_zero_left a b n k : is_integral b -> a = Fin n -> b = Fin k -> 0 < n + 1 -> 0 < - k -> vbinomial a b = Fin 0.
Proof.
  intros [j ->] -> [= <-] N K. unfold vbinomial. destruct Rlt_dec; [|lra]. rewrite zero_if_negative_IZR.
  assert (j < 0)%Z as ->%Z.ltb_lt by (apply lt_IZR; lra). easy.
Qed.
Lemma val_binomial_zero_right a b n k :
  is_integral (vsub a b) -> a = Fin n -> b = Fin k -> 0 < n + 1 -> 0 < - (n - k) -> vbinomial a b = Fin 0.
Proof.
  intros [j E] -> -> N K. injection E as E. unfold vbinomial, Rminus. destruct Rlt_dec; [|lra]. rewrite E, zero_if_negative_IZR.
  assert (j < 0)%Z as ->%Z.ltb_lt by (apply lt_IZR; lra). unfold zero_if_negative_integer, if_integer.
  destruct Req_EM_T; [destruct Z.ltb|]; easy.
Qed.

Fixpoint choose (n k : nat) : nat :=
  match n, k with _, O => 1 | O, S _ => 0 | S m, S j => choose m j + choose m k end%nat.
Lemma choose_above n : forall k, (n < k -> choose n k = 0)%nat.
Proof. induction n; intros [|k] L; cbn; try lia. now rewrite !IHn by lia. Qed.
Lemma choose_step n : forall k, INR (choose n (S k)) * INR (S k) = INR (choose n k) * (INR n - INR k).
Proof.
  induction n; [intros [|k]; cbn; lra|]. intros [|k]; cbn [choose]; rewrite !plus_INR.
  - generalize (IHn O). rewrite !S_INR. destruct n; cbn [choose INR]; lra.
  - generalize (IHn k) (IHn (S k)). rewrite !S_INR. lra.
Qed.
Lemma choose_C n k : (k <= n)%nat -> INR (choose n k) = C n k.
Proof.
  induction k; intro L.
  - unfold C. rewrite Nat.sub_0_r. pose proof (INR_fact_lt_0 n). replace (choose n 0) with 1%nat by now destruct n. cbn. field. lra.
  - rewrite pascal_step3, <- IHk, minus_INR by lia. pose proof (lt_0_INR (S k) ltac:(lia)).
    apply Rmult_eq_reg_r with (INR (S k)); [rewrite choose_step; field|]; lra.
Qed.
Lemma vbinomial_natural n k : vbinomial (Fin (INR n)) (Fin (INR k)) = Fin (INR (choose n k)).
Proof.
  pose proof (pos_INR n). pose proof (pos_INR k). destruct (le_lt_dec k n) as [L|L].
  - pose proof (le_INR _ _ L). apply (val_binomial eq_refl eq_refl); try lra. unfold vfactorial, vsub. cbn [vadd vneg].
    fold (INR n - INR k). rewrite <- minus_INR, !vgamma_natural, choose_C by easy.
    apply (val_div eq_refl eq_refl), nonzero_mul; apply INR_fact_neq_0.
  - rewrite choose_above by easy. apply lt_INR in L. refine (val_binomial_zero_right _ eq_refl eq_refl _ _); try lra.
    rewrite !INR_IZR_INZ. apply integral_add, integral_neg; apply integral_leaf.
Qed.
Lemma integral_natural a : is_integral a -> vlt (Fin (-1)) a -> exists n, a = Fin (INR n).
Proof. intros [z ->] P%lt_IZR. exists (Z.to_nat z). rewrite INR_IZR_INZ. do 2 f_equal. lia. Qed.
Lemma vbinomial_integral a b : is_integral a -> is_integral b -> vlt (Fin (-1)) a -> is_integral (vbinomial a b).
Proof.
  intros A B P. destruct (integral_natural A P) as [n ->]. cbn in P. pose proof B as [k ->]. destruct (Rlt_dec (-1) (IZR k)) as [K|K].
  - destruct (integral_natural B K) as [j ->]. rewrite vbinomial_natural, INR_IZR_INZ. apply integral_leaf.
  - exists 0%Z. apply (val_binomial_zero_left B eq_refl eq_refl); lra.
Qed.
Lemma finite_binomial a b : is_integral a -> is_integral b -> vlt (Fin (-1)) a -> is_finite (vbinomial a b).
Proof. intros. now apply integral_finite, vbinomial_integral. Qed.
Lemma integral_binomial a b : is_integral a -> is_integral b -> is_finite (vbinomial a b) -> is_integral (vbinomial a b).
Proof.
  intros A B [x E]. apply (vbinomial_integral A B). destruct_values. unfold vbinomial in E. now destruct Rlt_dec.
Qed.
Lemma integral_factorial a : is_integral a -> is_finite (vfactorial a) -> is_integral (vfactorial a).
Proof.
  intros [n ->]. unfold vfactorial. cbn [vadd]. rewrite <- plus_IZR. unfold vgamma. rewrite if_integer_IZR, INR_IZR_INZ.
  destruct Z.ltb; intros [x E]; [apply integral_leaf | easy].
Qed.

Fixpoint binomial_polynomial n k :=
  match k with O => 1 | S j => binomial_polynomial n j * (n - IZR (Z.of_nat j)) / IZR (Z.of_nat k) end.
Lemma choose_polynomial n k : INR (choose n k) = binomial_polynomial (INR n) k.
Proof.
  induction k; [now destruct n|]. cbn [binomial_polynomial]. rewrite <- IHk, <- !INR_IZR_INZ, <- choose_step.
  field. now apply not_0_INR.
Qed.
Lemma val_binomial_left j a b n k : is_integral a -> a = Fin n -> b = Fin k -> 0 < n + 1 -> k = IZR (Z.of_nat j) ->
  vbinomial a b = Fin (binomial_polynomial n j).
Proof.
  intros A -> -> N ->. destruct (integral_natural A) as [m [= ->]]; [cbn; lra|].
  now rewrite <- INR_IZR_INZ, vbinomial_natural, choose_polynomial.
Qed.
Lemma val_binomial_right j a b n k : is_integral a -> a = Fin n -> b = Fin k -> 0 < n + 1 -> n - k = IZR (Z.of_nat j) ->
  vbinomial a b = Fin (binomial_polynomial n j).
Proof.
  intros A -> -> N E. destruct (integral_natural A) as [m [= ->]]; [cbn; lra|]. rewrite <- INR_IZR_INZ in E.
  replace k with (INR m - INR j) by lra. rewrite <- choose_polynomial. destruct (le_lt_dec j m) as [L|L].
  - rewrite <- minus_INR, vbinomial_natural, !choose_C by lia. f_equal. symmetry. now apply pascal_step1.
  - rewrite choose_above by easy. apply lt_INR in L. refine (val_binomial_zero_left _ eq_refl eq_refl _ _); try lra.
    rewrite !INR_IZR_INZ, <- minus_IZR. apply integral_leaf.
Qed.
Arguments val_binomial_left j [a b n k].
Arguments val_binomial_right j [a b n k].
