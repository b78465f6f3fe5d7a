(* Derivatives, limits at an end of a fibre, L'Hopital's rule, and the rules `monotone` and `hump`. *)
Set Warnings "-ambiguous-paths".
From Coquelicot Require Import Rcomplements Rbar Hierarchy Lim_seq Continuity Derive ElemFct.
From Mplproof Require Import Algebra.
Open Scope R_scope.
Set Implicit Arguments.
Unset Strict Implicit.

(* A variant and not a Definition, so that unification never unfolds it. *)
Variant has_derivative (f : R -> R) (x d : R) : Prop := Derivative (_ : derivable_pt_lim f x d).
Section Derivatives.
  Variables (f g : R -> R) (x a b : R).
  Lemma d_cast : has_derivative f x a -> a = b -> has_derivative f x b. Proof. congruence. Qed.
  Lemma d_add : has_derivative f x a -> has_derivative g x b -> has_derivative (fun t => f t + g t) x (a + b).
  Proof. intros [F] [G]. split. now apply derivable_pt_lim_plus. Qed.
  Lemma d_sub : has_derivative f x a -> has_derivative g x b -> has_derivative (fun t => f t - g t) x (a - b).
  Proof. intros [F] [G]. split. now apply derivable_pt_lim_minus. Qed.
  Lemma d_mul : has_derivative f x a -> has_derivative g x b -> has_derivative (fun t => f t * g t) x (a * g x + f x * b).
  Proof. intros [F] [G]. split. now apply derivable_pt_lim_mult. Qed.
  Lemma d_div : has_derivative f x a -> has_derivative g x b -> g x <> 0 ->
    has_derivative (fun t => f t / g t) x ((a * g x - b * f x) / (g x * g x)).
  Proof. intros [F] [G] N. split. now apply derivable_pt_lim_div. Qed.
  Lemma d_neg : has_derivative f x a -> has_derivative (fun t => - f t) x (- a).
  Proof. intros [F]. split. now apply derivable_pt_lim_opp. Qed.
  Lemma d_pow n : has_derivative f x a -> has_derivative (fun t => f t ^ S n) x (IZR (Z.of_nat (S n)) * f x ^ n * a).
  Proof. intros [F]. split. rewrite <- INR_IZR_INZ. exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_pow _ (S n))). Qed.
  Lemma d_exp : has_derivative f x a -> has_derivative (fun t => exp (f t)) x (exp (f x) * a).
  Proof. intros [F]. split. exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_exp _)). Qed.
  Lemma d_ln : has_derivative f x a -> 0 < f x -> has_derivative (fun t => ln (f t)) x (a / f x).
  Proof. intros [F] P. split. unfold Rdiv. rewrite Rmult_comm. exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_ln _ P)). Qed.
  Lemma d_sin : has_derivative f x a -> has_derivative (fun t => sin (f t)) x (cos (f x) * a).
  Proof. intros [F]. split. exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_sin _)). Qed.
  Lemma d_cos : has_derivative f x a -> has_derivative (fun t => cos (f t)) x (- sin (f x) * a).
  Proof. intros [F]. split. exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_cos _)). Qed.
  Lemma d_atan : has_derivative f x a -> 1 + f x * f x = b -> has_derivative (fun t => atan (f t)) x (1 / b * a).
  Proof.
    intros [F] <-. split. replace (1 / _) with (/ (1 + f x ^ 2)) by (field; nra).
    exact (derivable_pt_lim_comp _ _ _ _ _ F (derivable_pt_lim_atan _)).
  Qed.
End Derivatives.
Lemma d_const c x : has_derivative (fun _ => c) x 0. Proof. split. apply derivable_pt_lim_const. Qed.
Lemma d_var x : has_derivative (fun t => t) x 1. Proof. split. apply derivable_pt_lim_id. Qed.
Lemma root_derivative q x : 0 < x -> derivable_pt_lim (root q) x (root q x / x / IZR (Z.of_nat q)).
Proof.
  intro P. apply is_derive_Reals, is_derive_ext_loc with (fun t => exp (ln t * / IZR (Z.of_nat q))).
  - generalize (open_gt 0 x P). apply filter_imp. intros t T. unfold root. now destruct Rlt_dec.
  - apply is_derive_Reals. destruct (d_exp (d_mul (d_ln (d_var x) P) (d_const (/ IZR (Z.of_nat q)) x))) as [D].
    match type of D with derivable_pt_lim _ _ ?d => replace (_ / _ / _) with d; [exact D|] end.
    unfold root. destruct Rlt_dec; [|easy]. unfold Rdiv. ring.
Qed.
Lemma d_root q f x a : has_derivative f x a -> 0 < f x ->
  has_derivative (fun t => root q (f t)) x (root q (f x) / f x / IZR (Z.of_nat q) * a).
Proof. intros [F] P. split. exact (derivable_pt_lim_comp _ _ _ _ _ F (root_derivative q P)). Qed.

(* A fibre is `above low x /\ below high x`, with None for no bound. *)
Definition above (low : option R) x := match low with Some a => a < x | None => True end.
Definition below (high : option R) x := match high with Some b => x < b | None => True end.
Record approach := Approach { from_low : bool; low : option R; high : option R }.
Definition inside E x := above (low E) x /\ below (high E) x.
Definition closer E x y := if from_low E then y <= x else x <= y.
Definition end_point E : Rbar :=
  if from_low E then match low E with Some a => a | None => m_infty end
  else match high E with Some b => b | None => p_infty end.
(* P holds between some point of the fibre and the end. The premise makes this a filter on an empty fibre too. *)
Definition eventually_at E (P : R -> Prop) :=
  forall z, inside E z -> exists x, inside E x /\ forall y, inside E y -> closer E x y -> P y.
Global Instance eventually_at_filter E : Filter (eventually_at E).
Proof.
  split.
  - intros z Z. now exists z.
  - intros P Q HP HQ z Z. destruct (HP z Z) as (x & X & PX), (HQ z Z) as (y & Y & QY). unfold closer in *.
    destruct (from_low E), (Rle_dec x y); [exists x | exists y | exists y | exists x];
      (split; [easy|]; intros; split; [apply PX | apply QY]; auto; lra).
  - intros P Q I HP z Z. destruct (HP z Z) as (x & X & PX). exists x. auto.
Qed.
Lemma eventually_both E P Q : eventually_at E P -> eventually_at E Q -> eventually_at E (fun x => P x /\ Q x).
Proof. apply filter_and. Qed.
Lemma closer_refl E x : closer E x x. Proof. unfold closer. destruct from_low; lra. Qed.
Lemma inside_between E x y c : inside E x -> inside E y -> x <= c <= y -> inside E c.
Proof. destruct E as [s [a|] [b|]]; unfold inside; cbn; intuition lra. Qed.
Lemma eventually_inside E (P : R -> Prop) : (forall x, above (low E) x -> below (high E) x -> P x) -> eventually_at E P.
Proof. intros H z Z. exists z. split; [easy|]. intros y [? ?] _. auto. Qed.
Lemma eventually_closer E x : inside E x -> eventually_at E (fun y => inside E y /\ closer E x y).
Proof. intros X _ _. now exists x. Qed.
Lemma eventually_witness E P z : inside E z -> eventually_at E P -> exists y, P y.
Proof. intros Z H. destruct (H z Z) as (x & X & PX). exists x. auto using closer_refl. Qed.

Variant tends E (f : R -> R) (l : Rbar) : Prop := Tends (_ : filterlim f (eventually_at E) (Rbar_locally l)).
Notation Lim := Finite (only parsing).
Notation PlusInfinity := p_infty (only parsing).
Notation MinusInfinity := m_infty (only parsing).
Lemma tends_above E f l (a : R) : tends E f l -> Rbar_lt a l -> eventually_at E (fun x => a < f x).
Proof. intros [T] L. exact (T _ (open_Rbar_gt' _ _ L)). Qed.
Lemma tends_below E f l (a : R) : tends E f l -> Rbar_lt l a -> eventually_at E (fun x => f x < a).
Proof. intros [T] L. exact (T _ (open_Rbar_lt' _ _ L)). Qed.
Arguments tends_above [E f l] a _ _.
Arguments tends_below [E f l] a _ _.
Lemma tends_by_bounds E f l :
  (forall a : R, Rbar_lt a l -> eventually_at E (fun x => a < f x)) ->
  (forall a : R, Rbar_lt l a -> eventually_at E (fun x => f x < a)) -> tends E f l.
Proof.
  intros A B. split. intros P. unfold filtermap. destruct l as [l| |]; intros [e H].
  - pose proof (cond_pos e). generalize (eventually_both (A (l - e) ltac:(cbn; lra)) (B (l + e) ltac:(cbn; lra))).
    apply filter_imp. intros x X. apply H. change (Rabs (f x - l) < e). split_Rabs; lra.
  - generalize (A e I). apply filter_imp. auto.
  - generalize (B e I). apply filter_imp. auto.
Qed.
Lemma lim_const E c : tends E (fun _ => c) (Finite c).
Proof. split. apply filterlim_const. Qed.
Lemma lim_var E : tends E (fun x => x) (end_point E).
Proof.
  apply tends_by_bounds; intros a L z Z; destruct E as [[|] [l|] [h|]]; unfold inside, closer in *; cbn in *; try easy.
  all: let check := (unfold Rmax, Rmin; try destruct Rle_dec; split; intros; intuition lra) in
       first [ exists z; check | exists (Rmax z ((a + h) / 2)); check | exists (Rmin z ((a + l) / 2)); check
             | exists (Rmax z (a + 1)); check | exists (Rmin z (a - 1)); check ].
Qed.

Section Limits.
  Variables (E : approach) (f g : R -> R).
  Lemma lim_extension l : (forall x, above (low E) x -> below (high E) x -> f x = g x) -> tends E g l -> tends E f l.
  Proof. intros H [T]. split. revert T. apply filterlim_ext_loc, eventually_inside. intros. symmetry. auto. Qed.
  Lemma lim_cast (a b : R) : tends E f a -> a = b -> tends E f b. Proof. congruence. Qed.
  Lemma lim_compose l k : tends E f l -> filterlim g (Rbar_locally l) (Rbar_locally k) -> tends E (fun x => g (f x)) k.
  Proof. intros [T] G. split. eapply filterlim_comp; eauto. Qed.
  Lemma lim_sum a b c : tends E f a -> tends E g b -> is_Rbar_plus a b c -> tends E (fun x => f x + g x) c.
  Proof. intros [F] [G] C. split. exact (filterlim_comp_2 _ _ Rplus F G (filterlim_Rbar_plus _ _ _ C)). Qed.
  Lemma lim_product a b c : tends E f a -> tends E g b -> is_Rbar_mult a b c -> tends E (fun x => f x * g x) c.
  Proof. intros [F] [G] C. split. exact (filterlim_comp_2 _ _ Rmult F G (filterlim_Rbar_mult _ _ _ C)). Qed.
End Limits.
Section Operations.
  Variables (E : approach) (f g : R -> R).
  Lemma lim_opposite a : tends E f a -> tends E (fun x => - f x) (Rbar_opp a).
  Proof. intro F. exact (lim_compose F (filterlim_Rbar_opp a)). Qed.
  Lemma lim_continuous (a : R) : tends E f a -> continuity_pt g a -> tends E (fun x => g (f x)) (g a).
  Proof. intros F C. apply (lim_compose F). now apply continuity_pt_filterlim. Qed.
  Lemma lim_reciprocal a : tends E f a -> a <> 0 -> tends E (fun x => / f x) (Rbar_inv a).
  Proof. intros F N. exact (lim_compose F (filterlim_Rbar_inv a N)). Qed.
End Operations.
Section FiniteLimits.
  Variables (E : approach) (f g : R -> R) (a b : R).
  Hypothesis (F : tends E f a).
  Lemma lim_add : tends E g b -> tends E (fun x => f x + g x) (a + b). Proof. intro G. now apply (lim_sum F G). Qed.
  Lemma lim_mul : tends E g b -> tends E (fun x => f x * g x) (a * b). Proof. intro G. now apply (lim_product F G). Qed.
  Lemma lim_neg : tends E (fun x => - f x) (- a). Proof. exact (lim_opposite F). Qed.
  Lemma lim_sub : tends E g b -> tends E (fun x => f x - g x) (a - b). Proof. intro G. now apply (lim_sum F (lim_opposite G)). Qed.
  Lemma lim_div : tends E g b -> b <> 0 -> tends E (fun x => f x / g x) (a / b).
  Proof. intros G N. apply (lim_product F (lim_reciprocal G ltac:(congruence))). easy. Qed.
  Lemma lim_exp : tends E (fun x => exp (f x)) (exp a).
  Proof. apply (lim_continuous F), derivable_continuous_pt, derivable_pt_exp. Qed.
  Lemma lim_ln : 0 < a -> tends E (fun x => ln (f x)) (ln a).
  Proof. intro P. apply (lim_continuous F), derivable_continuous_pt. eexists. now apply derivable_pt_lim_ln. Qed.
  Lemma lim_root q : 0 < a -> tends E (fun x => root q (f x)) (root q a).
  Proof. intro P. apply (lim_continuous F), derivable_continuous_pt. eexists. now apply root_derivative. Qed.
  Lemma lim_sin : tends E (fun x => sin (f x)) (sin a). Proof. apply (lim_continuous F), continuity_sin. Qed.
  Lemma lim_cos : tends E (fun x => cos (f x)) (cos a). Proof. apply (lim_continuous F), continuity_cos. Qed.
  Lemma lim_atan : tends E (fun x => atan (f x)) (atan a).
  Proof. apply (lim_continuous F), derivable_continuous_pt, derivable_pt_atan. Qed.
End FiniteLimits.
Lemma lim_pow n E f (a : R) : tends E f a -> tends E (fun x => f x ^ n) (a ^ n).
Proof. intro F. induction n; [exact (lim_const E 1) | exact (lim_mul F IHn)]. Qed.

(* Infinite limits. The generator reduces each case to +infinity with lim_opposite. *)
Section InfiniteLimits.
  Variables (E : approach) (f g : R -> R).
  Hypothesis (F : tends E f p_infty).
  Lemma lim_inf_scale (b : R) : tends E g b -> 0 < b -> tends E (fun x => f x * g x) p_infty.
  Proof. intros G P. apply (lim_product F G). now apply is_Rbar_mult_p_infty_pos. Qed.
  Lemma lim_inf_scale_negative (b : R) : tends E g b -> 0 < - b -> tends E (fun x => f x * g x) m_infty.
  Proof. intros G P. apply (lim_product F G), is_Rbar_mult_p_infty_neg. cbn. lra. Qed.
  Lemma lim_exp_inf : tends E (fun x => exp (f x)) p_infty. Proof. exact (lim_compose F is_lim_exp_p). Qed.
  Lemma lim_ln_inf : tends E (fun x => ln (f x)) p_infty. Proof. exact (lim_compose F is_lim_ln_p). Qed.
End InfiniteLimits.
Lemma lim_commute E f g l : tends E (fun x => f x * g x) l -> tends E (fun x => g x * f x) l.
Proof. apply lim_extension. intros. ring. Qed.
Lemma lim_minus_inf_scale E f g (b : R) : tends E f m_infty -> tends E g b -> 0 < b -> tends E (fun x => f x * g x) m_infty.
Proof. intros F G P. apply (lim_product F G). now apply is_Rbar_mult_m_infty_pos. Qed.
Lemma lim_minus_inf_scale_negative E f g (b : R) : tends E f m_infty -> tends E g b -> 0 < - b -> tends E (fun x => f x * g x) p_infty.
Proof. intros F G P. apply (lim_product F G), is_Rbar_mult_m_infty_neg. cbn. lra. Qed.
Lemma lim_exp_minus_inf E f : tends E f m_infty -> tends E (fun x => exp (f x)) 0.
Proof. intro F. exact (lim_compose F is_lim_exp_m). Qed.
Lemma lim_inverse_inf E f l : tends E f l -> l = p_infty \/ l = m_infty -> tends E (fun x => / f x) 0.
Proof. intros F [-> | ->]; now apply (lim_reciprocal F). Qed.
Definition on_fibre E (P : R -> Prop) := forall x, above (low E) x -> below (high E) x -> P x.
Lemma lim_ln_zero E f : tends E f 0 -> on_fibre E (fun x => 0 < f x) -> tends E (fun x => ln (f x)) m_infty.
Proof.
  intros F P. apply tends_by_bounds; [easy|]. intros a _.
  generalize (eventually_both (@tends_below _ _ _ (exp a) F (exp_pos a)) (@eventually_inside E _ P)). apply filter_imp.
  intros x [U L]. rewrite <- (ln_exp a). now apply ln_increasing.
Qed.
Lemma lim_inverse_zero E f : tends E f 0 -> on_fibre E (fun x => 0 < f x) -> tends E (fun x => / f x) p_infty.
Proof.
  intros F P. generalize (lim_exp_inf (lim_opposite (lim_ln_zero F P))). apply lim_extension.
  intros. rewrite exp_Ropp, exp_ln; auto.
Qed.
Lemma lim_inverse_zero_negative E f : tends E f 0 -> on_fibre E (fun x => 0 < - f x) -> tends E (fun x => / f x) m_infty.
Proof.
  intros F P. generalize (lim_opposite (lim_inverse_zero (lim_cast (lim_neg F) Ropp_0) P)). apply lim_extension.
  intros x A B. specialize (P x A B). cbn in P. field. lra.
Qed.
Lemma pos_inverse_index q : 0 < / IZR (Z.of_nat (S q)). Proof. apply Rinv_0_lt_compat, pos_integer. Qed.
Lemma lim_root_zero q E f : tends E f 0 -> on_fibre E (fun x => 0 < f x) -> tends E (fun x => root (S q) (f x)) 0.
Proof.
  intros F P. generalize (lim_exp_minus_inf (lim_minus_inf_scale (lim_ln_zero F P) (lim_const E _) (pos_inverse_index q))).
  apply lim_extension. intros. apply root_positive. auto.
Qed.
Lemma lim_root_inf q E f : tends E f p_infty -> on_fibre E (fun x => 0 < f x) -> tends E (fun x => root (S q) (f x)) p_infty.
Proof.
  intros F P. generalize (lim_exp_inf (lim_inf_scale (lim_ln_inf F) (lim_const E _) (pos_inverse_index q))).
  apply lim_extension. intros. apply root_positive. auto.
Qed.

Lemma mean_value E f d x y : on_fibre E (fun t => has_derivative f t (d t)) -> inside E x -> inside E y -> x < y ->
  exists c, f y - f x = d c * (y - x) /\ x < c < y /\ inside E c.
Proof.
  intros D X Y L. destruct (MVT_cor2 f d x y L) as (c & H & C).
  - intros c C. destruct (inside_between X Y C) as [A B]. now destruct (D c A B).
  - exists c. repeat (split; [easy|]). apply (inside_between X Y). lra.
Qed.

Section Hopital.
  Variables (E : approach) (f g r d : R -> R).
  Hypothesis DF : on_fibre E (fun x => has_derivative f x (r x * d x)).
  Hypothesis DG : on_fibre E (fun x => has_derivative g x (d x)).
  Hypothesis G0 : on_fibre E (fun x => g x <> 0).
  Hypothesis D0 : eventually_at E (fun x => d x <> 0).
  Lemma cauchy_mean_value x y : inside E x -> inside E y -> x < y ->
    exists c, x < c < y /\ inside E c /\ (d c <> 0 -> f y - f x = r c * (g y - g x)).
  Proof.
    intros X Y L. edestruct (@mean_value E (fun t => (g y - g x) * f t - (f y - f x) * g t)) as (c & H & C & I);
      [| exact X | exact Y | exact L |].
    - intros t A B. exact (d_sub (d_mul (d_const _ t) (@DF t A B)) (d_mul (d_const _ t) (@DG t A B))).
    - exists c. repeat (split; [easy|]). intro N. cbn in H.
      apply Rmult_eq_reg_r with (d c * (y - x)); [lra | apply nonzero_mul; lra].
  Qed.
  Lemma cauchy_near_end (P : R -> Prop) z : inside E z -> eventually_at E (fun x => P (r x)) ->
    exists w, inside E w /\ forall x y, inside E x -> inside E y -> closer E w x -> closer E w y ->
      exists s, P s /\ f y - f x = s * (g y - g x).
  Proof.
    intros Z H. destruct (@eventually_both E _ _ H D0 z Z) as (w & W & K). exists w. split; [easy|]. intros x y X Y CX CY.
    destruct (Rtotal_order x y) as [L|[<-|L]].
    2: { exists (r x). split; [now apply K | ring]. }
    1: destruct (cauchy_mean_value X Y L) as (c & C & I & M).
    2: destruct (cauchy_mean_value Y X L) as (c & C & I & M).
    all: destruct (K c I) as [PC N]; [unfold closer in *; destruct from_low; lra|]; exists (r c); specialize (M N); split; [easy | lra].
  Qed.
  (* s is 1 for a lower bound and -1 for an upper bound. *)
  Lemma hopital_bound s a b : tends E f 0 /\ tends E g 0 \/ tends E (fun x => / g x) 0 -> a < b ->
    eventually_at E (fun x => b < s * r x) -> eventually_at E (fun x => a < s * (f x / g x)).
  Proof.
    intros T L H z Z. destruct (@cauchy_near_end (fun v => b < s * v) z Z H) as (w & W & K). destruct T as [[F G]|G].
    - exists w. split; [easy|]. intros x X CX. pose proof (@G0 x (proj1 X) (proj2 X)) as N. cbn in N.
      destruct (Rlt_le_dec a (s * (f x / g x))) as [|U]; [easy|]. exfalso.
      pose proof (lim_sub (lim_const E (g x)) G) as DG0.
      pose proof (tends_below b (lim_mul (lim_const E s) (lim_div (lim_sub (lim_const E (f x)) F) DG0 ltac:(lra)))) as B.
      rewrite !Rminus_0_r in B. specialize (B ltac:(cbn; lra)).
      pose proof (tends_above 0 (lim_mul DG0 DG0) ltac:(cbn; nra)) as Q.
      destruct (eventually_witness Z (eventually_both (eventually_both B Q) (eventually_closer W))) as (y & [BY QY] & Y & CY).
      destruct (K y x Y X CY CX) as (v & V & M). rewrite M in BY.
      replace (v * (g x - g y) / (g x - g y)) with v in BY by (field; nra). lra.
    - pose proof (lim_sub (lim_const E 1) (lim_mul (lim_const E (g w)) G)) as ONE.
      pose proof (tends_above 0 ONE ltac:(cbn; lra)) as Q.
      pose proof (tends_above a (lim_add (lim_mul (lim_const E (s * f w)) G) (lim_mul (lim_const E b) ONE)) ltac:(cbn; lra)) as B.
      revert z Z. change (eventually_at E (fun x => a < s * (f x / g x))).
      generalize (eventually_both (eventually_both B Q) (eventually_closer W)). apply filter_imp. intros x ([BX QX] & X & CX).
      destruct (K w x W X (closer_refl _ _) CX) as (v & V & M). pose proof (@G0 x (proj1 X) (proj2 X)) as N. cbn in N.
      replace (f x) with (f w + v * (g x - g w)) by lra.
      replace (s * ((f w + v * (g x - g w)) / g x)) with (s * f w * / g x + s * v * (1 - g w * / g x)) by now field. nra.
  Qed.
  Lemma lim_hopital l : tends E f 0 /\ tends E g 0 \/ tends E (fun x => / g x) 0 -> tends E r l -> tends E (fun x => f x / g x) l.
  Proof.
    intros T R. apply tends_by_bounds; intros a L.
    - assert (exists b : Rdefinitions.R, a < b /\ Rbar_lt b l) as (b & AB & BL)
        by (destruct l as [l| |]; [exists ((a + l) / 2) | exists (a + 1) | easy]; cbn in *; intuition lra).
      eapply filter_imp; [|apply (@hopital_bound 1 a b T AB); generalize (@tends_above _ _ _ _ R BL); apply filter_imp]; cbn; intros; lra.
    - assert (exists b : Rdefinitions.R, - a < - b /\ Rbar_lt l b) as (b & AB & BL)
        by (destruct l as [l| |]; [exists ((a + l) / 2) | easy | exists (a - 1)]; cbn in *; intuition lra).
      eapply filter_imp; [|apply (@hopital_bound (-1) _ _ T AB); generalize (@tends_below _ _ _ _ R BL); apply filter_imp]; cbn; intros; lra.
  Qed.
End Hopital.
Lemma eventually_nonzero E f l : tends E f l -> l <> 0 -> eventually_at E (fun x => f x <> 0).
Proof.
  intros F N. destruct (Rbar_total_order l 0) as [[L|L]|L]; [generalize (@tends_below _ _ _ _ F L) | easy | generalize (@tends_above _ _ _ _ F L)];
    apply filter_imp; intros; lra.
Qed.

(* The rules. `rising` is the direction of h, and the limit is at the end where h is least. *)
Definition has_sign (strict : bool) x := if strict then 0 < x else 0 <= x.
Definition limit_has_sign strict l := match l with Finite a => has_sign strict a | p_infty => True | m_infty => False end.
Lemma limit_le E h l x c : tends E h l -> inside E x -> (forall y, inside E y -> closer E x y -> h y <= c) -> Rbar_le l c.
Proof.
  intros T X H. apply Rbar_not_lt_le. intro L.
  destruct (eventually_witness X (eventually_both (@tends_above _ _ _ _ T L) (eventually_closer X))) as (y & A & Y & C).
  specialize (H y Y C). lra.
Qed.
Lemma exists_closer E x : inside E x -> exists y, inside E y /\ closer E x y /\ x <> y.
Proof.
  destruct E as [[|] [a|] [b|]]; unfold inside, closer; cbn; intro X.
  all: first [ exists ((a + x) / 2); intuition lra | exists ((b + x) / 2); intuition lra
             | exists (x - 1); intuition lra | exists (x + 1); intuition lra ].
Qed.
(* Core of both rules: the derivative has the right sign between x and the end. *)
Lemma above_limit strictly end_strict E h d l x :
  on_fibre E (fun t => has_derivative h t (d t)) -> tends E h l -> limit_has_sign end_strict l -> inside E x ->
  (forall t, inside E t -> closer E x t -> x <> t -> has_sign strictly (if from_low E then d t else - d t)) ->
  has_sign (strictly || end_strict) (h x).
Proof.
  intros D T S X P.
  assert (M : forall u v, inside E u -> inside E v -> closer E x u -> closer E u v -> u <> v -> has_sign strictly (h u - h v)).
  { intros u v U V XU UV N. unfold closer in *. destruct (from_low E);
      [destruct (@mean_value _ _ _ _ _ D V U) as (c & H & C & I) | destruct (@mean_value _ _ _ _ _ D U V) as (c & H & C & I)]; try lra;
      specialize (P c I ltac:(lra) ltac:(lra)); destruct strictly; cbn in *; nra. }
  destruct (exists_closer X) as (y & Y & C & N). pose proof (M x y X Y (closer_refl _ _) C N) as K.
  assert (L : Rbar_le l (h y)).
  { apply (limit_le T Y). intros v V CV. destruct (Req_dec y v) as [->|Q]; [lra|].
    specialize (M y v Y V C CV Q). destruct strictly; cbn in M; lra. }
  destruct l, strictly, end_strict; cbn in *; try easy; lra.
Qed.
Theorem monotone_rule strictly end_strict E h d l :
  on_fibre E (fun t => has_derivative h t (d t)) ->
  on_fibre E (fun t => has_sign strictly (if from_low E then d t else - d t)) ->
  tends E h l -> limit_has_sign end_strict l -> on_fibre E (fun x => has_sign (strictly || end_strict) (h x)).
Proof. intros D P T S x A B. apply (@above_limit strictly end_strict _ _ _ _ _ D T S (conj A B)). intros t [? ?] _ _. auto. Qed.
Theorem hump_rule strictly end_strict lo hi h g s e k l (E := Approach true lo hi) :
  on_fibre E (fun t => has_derivative h t (s t * g t)) -> on_fibre E (fun t => 0 < g t) ->
  on_fibre E (fun t => has_derivative s t (e t)) -> on_fibre E (fun t => has_sign strictly (- e t)) ->
  tends E h k -> limit_has_sign end_strict k -> tends (Approach false lo hi) h l -> limit_has_sign end_strict l ->
  on_fibre E (fun x => has_sign (strictly || end_strict) (h x)).
Proof.
  intros D G DS P TK SK TL SL x A B. assert (X : inside E x) by easy. destruct (Rle_lt_dec 0 (s x)).
  1: apply (@above_limit strictly end_strict _ _ _ _ _ D TK SK X).
  2: apply (@above_limit strictly end_strict (Approach false lo hi) h _ l x D TL SL X).
  all: intros t I C N; cbn in C; pose proof (G t (proj1 I) (proj2 I)) as GT; cbn in GT.
  1: destruct (@mean_value _ _ _ _ _ DS I X) as (c & H & ? & J); [lra|].
  2: destruct (@mean_value E _ _ x t DS X I) as (c & H & ? & J); [lra|].
  all: specialize (P c (proj1 J) (proj2 J)); destruct strictly; cbn in *.
  - assert (0 < s t) by nra. nra.
  - assert (0 <= s t) by nra. nra.
  - assert (s t < 0) by nra. nra.
  - assert (s t < 0) by nra. nra.
Qed.
(* A weak sign extends to the point x = r of a `split` by continuity. *)
Lemma nonneg_at_end E f (a : R) z : tends E f a -> inside E z -> eventually_at E (fun x => 0 <= f x) -> 0 <= a.
Proof.
  intros T Z P. destruct (Rle_lt_dec 0 a) as [|L]; [easy|].
  destruct (eventually_witness Z (eventually_both (tends_below 0 T L) P)) as (y & ? & ?). lra.
Qed.
Lemma exists_inside_below lo (r : R) : above lo r -> exists z, inside (Approach false lo (Some r)) z.
Proof. unfold inside. destruct lo as [a|]; cbn; [exists ((a + r) / 2) | exists (r - 1)]; intuition lra. Qed.
Theorem split_face lo r f (a : R) (E := Approach false lo (Some r)) :
  above lo r -> tends E f a -> eventually_at E (fun x => 0 <= f x) -> 0 <= a.
Proof. intros [z Z]%exists_inside_below T. exact (nonneg_at_end T Z). Qed.
Lemma eventually_above E (P : R -> Prop) g (l y : R) :
  tends E g l -> l < y -> eventually_at E (fun x => g x < y -> P x) -> eventually_at E P.
Proof. intros T L H. generalize (eventually_both (tends_below y T L) H). apply filter_imp. tauto. Qed.
Lemma eventually_below E (P : R -> Prop) g (l y : R) :
  tends E g l -> y < l -> eventually_at E (fun x => y < g x -> P x) -> eventually_at E P.
Proof. intros T L H. generalize (eventually_both (tends_above y T L) H). apply filter_imp. tauto. Qed.
Lemma lim_inverse E f (a : R) : tends E f a -> a <> 0 -> tends E (fun x => / f x) (1 / a).
Proof. intros F N. apply (lim_cast (lim_reciprocal F ltac:(congruence))). lra. Qed.

Lemma lim_atan_inf E f : tends E f p_infty -> tends E (fun x => atan (f x)) (PI / 2).
Proof.
  intro F. pose proof (lim_sub (lim_const E (PI / 2)) (lim_atan (lim_inverse_inf F (or_introl eq_refl)))) as [T].
  rewrite atan_0, Rminus_0_r in T. split. revert T. apply filterlim_ext_loc.
  generalize (tends_above 0 F I). apply filter_imp. intros x P. rewrite atan_inv; lra.
Qed.
Lemma lim_atan_minus_inf E f : tends E f m_infty -> tends E (fun x => atan (f x)) (- (PI / 2)).
Proof.
  intro F. generalize (lim_neg (lim_atan_inf (lim_opposite F))). apply lim_extension. intros. rewrite atan_opp. lra.
Qed.
