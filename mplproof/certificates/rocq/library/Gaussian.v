(* The complementary error function: its derivative, its symmetry and its limits. *)
Set Warnings "-ambiguous-paths".
From Coquelicot Require Import Coquelicot.
From Mplproof Require Import Logic Calculus Slopes.
Open Scope R_scope.
Set Implicit Arguments.
Unset Strict Implicit.

Definition gaussian t := exp (- (t * t)).
Definition gaussian_integral x : R := RInt gaussian 0 x.
Definition erfc x := 1 - 2 / root 2 PI * gaussian_integral x.

Ltac prove_continuous := apply (@ex_derive_continuous R_AbsRing R_NormedModule); unfold gaussian; auto_derive; try nra; auto.
Ltac prove_integrable := apply (@ex_RInt_continuous R_CompleteNormedModule); intros; prove_continuous.
Lemma root_pi_positive : 0 < root 2 PI. Proof. exact (log_positive (root_positive 2 PI_RGT_0)). Qed.
Lemma d_gaussian_integral x : has_derivative gaussian_integral x (gaussian x).
Proof.
  split. apply is_derive_Reals, (is_derive_RInt gaussian _ 0); [|prove_continuous].
  apply filter_forall. intro. apply (@RInt_correct R_CompleteNormedModule). prove_integrable.
Qed.
Lemma erfc_derivative x : has_derivative erfc x (- (2) * gaussian x / root 2 PI).
Proof. apply (d_cast (d_sub (d_const 1 x) (d_mul (d_const _ x) (d_gaussian_integral x)))). unfold Rdiv. ring. Qed.
Lemma d_erfc f x a e : has_derivative f x a -> exp (- (f x * f x)) = e ->
  has_derivative (fun t => erfc (f t)) x (- (2) * e / root 2 PI * a).
Proof. intros [F] <-. destruct (erfc_derivative (f x)) as [D]. split. exact (derivable_pt_lim_comp _ _ _ _ _ F D). Qed.
Lemma gaussian_integral_zero : gaussian_integral 0 = 0. Proof. apply (@RInt_point R_CompleteNormedModule). Qed.
Lemma erfc_zero : erfc 0 = 1. Proof. unfold erfc. rewrite gaussian_integral_zero. lra. Qed.
Lemma mean_value_on_line f d x y : (forall t, has_derivative f t (d t)) -> x < y -> exists c, f y - f x = d c * (y - x).
Proof. intros D L. destruct (MVT_cor2 f d x y L) as (c & H & _); [intros c _; now destruct (D c) | eauto]. Qed.
Lemma constant_function f x : (forall t, has_derivative f t 0) -> f x = f 0.
Proof.
  intro D. destruct (Rtotal_order x 0) as [L|[->|L]]; [|easy|]; destruct (@mean_value_on_line f (fun _ => 0) _ _ D L); lra.
Qed.

Lemma val_erfc a x : a = Fin x -> verfc a = Fin (erfc x).
Proof.
  assert (D : forall t, has_derivative erfc t (-2 * exp (- (t * t)) / sqrt PI))
    by (intro; rewrite (sqrt_root PI_RGT_0); apply erfc_derivative).
  intros ->. apply the_real_unique.
  - exists erfc. repeat split; [apply erfc_zero|]. intro t. now destruct (D t).
  - intros y (F & [Z E] & ->). generalize (@constant_function (fun t => F t - erfc t) x). rewrite erfc_zero. intro K.
    enough (F x - erfc x = F 0 - 1) by lra. apply K. intro t. apply (d_cast (d_sub (Derivative (E t)) (D t))). ring.
Qed.
Lemma finite_erfc a : is_finite a -> is_finite (verfc a). Proof. intros [x E]. exact (finite_value (val_erfc E)). Qed.
Lemma finite_erf a : is_finite a -> is_finite (verf a).
Proof. intro. apply finite_add, finite_neg, finite_erfc; auto using finite_leaf. Qed.
Lemma slope_erfc f x a u e : is_slope f x a -> f (Fin x) = Fin u -> exp (- (u * u)) = e ->
  is_slope (fun w => verfc (f w)) x (- (2) * e / root 2 PI * a).
Proof. intros F U <-. refine (slope_compose F U _ (erfc_derivative u)). apply filter_forall. intro. now apply val_erfc. Qed.
Lemma erfc_negated a b : a = - b -> erfc a = 2 - erfc b.
Proof.
  intros ->. generalize (@constant_function (fun t => erfc (- t) + erfc t) b). rewrite Ropp_0, erfc_zero. intro K.
  enough (erfc (- b) + erfc b = 1 + 1) by lra. apply K. intro t.
  apply (d_cast (d_add (d_erfc (d_neg (d_var t)) eq_refl) (erfc_derivative t))). unfold gaussian. rewrite Rmult_opp_opp. ring.
Qed.
Lemma erfc_decreasing x y : x < y -> erfc y < erfc x.
Proof.
  intro L. destruct (mean_value_on_line erfc_derivative L) as [c E].
  pose proof (pos_div (exp_pos (- (c * c))) root_pi_positive). unfold gaussian in E. nra.
Qed.

(* The square of the integral up to x, plus `remainder x`, is constant, and so equals pi/4. *)
Definition integrand x t := exp (- (x * x * (1 + t * t))) / (1 + t * t).
Definition remainder x : R := RInt (integrand x) 0 1.
Lemma integrand_derivative x t : is_derive (fun u => integrand u t) x (-2 * x * exp (- (x * x * (1 + t * t)))).
Proof. unfold integrand. auto_derive; [easy | field; nra]. Qed.
Lemma integrand_integrable x : ex_RInt (integrand x) 0 1. Proof. unfold integrand. prove_integrable. Qed.
Lemma d_remainder x : has_derivative remainder x (-2 * gaussian x * gaussian_integral x).
Proof.
  split. apply is_derive_Reals.
  replace (_ * gaussian_integral x) with (RInt (fun t => Derive (fun u => integrand u t) x) 0 1 : R).
  - apply is_derive_RInt_param; [apply filter_forall; intros; eexists; apply integrand_derivative | | apply filter_forall, integrand_integrable].
    intros t _. eapply continuity_2d_pt_ext; [intros; symmetry; apply is_derive_unique, integrand_derivative|].
    apply continuity_2d_pt_mult; [|apply continuity_1d_2d_pt_comp; [apply derivable_continuous_pt, derivable_pt_exp|]];
      repeat first [ apply continuity_2d_pt_id1 | apply continuity_2d_pt_id2 | apply continuity_2d_pt_const
                   | apply continuity_2d_pt_opp | apply continuity_2d_pt_plus | apply continuity_2d_pt_mult ].
  - apply is_RInt_unique. set (F t := -2 * gaussian x * gaussian_integral (x * t)).
    replace (_ * gaussian_integral x) with (F 1 - F 0) by (unfold F; rewrite Rmult_1_r, Rmult_0_r, gaussian_integral_zero; ring).
    apply (is_RInt_ext (fun t => -2 * x * exp (- (x * x * (1 + t * t))))); [intros; symmetry; apply is_derive_unique, integrand_derivative|].
    apply (is_RInt_derive F); intros t _; [|prove_continuous]. apply is_derive_Reals.
    destruct (d_gaussian_integral (x * t)) as [G], (d_mul (d_const x t) (d_var t)) as [L].
    apply (d_cast (d_mul (d_const (-2 * gaussian x) t) (Derivative (derivable_pt_lim_comp _ _ _ _ _ L G)))).
    replace (- (x * x * _)) with (- (x * x) + - (x * t * (x * t))) by ring. rewrite exp_plus. unfold gaussian. ring.
Qed.
Lemma square_of_integral x : gaussian_integral x * gaussian_integral x + remainder x = PI / 4.
Proof.
  rewrite (@constant_function (fun t => gaussian_integral t * gaussian_integral t + remainder t)).
  - rewrite gaussian_integral_zero, Rmult_0_l, Rplus_0_l. apply is_RInt_unique.
    replace (PI / 4) with (atan 1 - atan 0) by (rewrite atan_1, atan_0; lra).
    apply (is_RInt_derive atan); intros t _; unfold integrand; [|prove_continuous].
    auto_derive; [easy|]. rewrite !Rmult_0_l, Ropp_0, exp_0. field. nra.
  - intro t. apply (d_cast (d_add (d_mul (d_gaussian_integral t) (d_gaussian_integral t)) (d_remainder t))). ring.
Qed.
Lemma remainder_bounds x : 0 <= remainder x <= gaussian x.
Proof.
  split; [apply RInt_ge_0; [lra | apply integrand_integrable | intros; left; apply pos_div; [apply exp_pos | nra]]|].
  replace (gaussian x) with (RInt (fun _ => gaussian x) 0 1 : R) by (rewrite RInt_const; cbn; unfold mult; cbn; ring).
  apply RInt_le; [lra | apply integrand_integrable | apply ex_RInt_const|]. intros t _. unfold integrand, gaussian.
  apply Rle_div_l; [nra|]. pose proof (exp_pos (- (x * x))).
  destruct (Rle_lt_dec (exp (- (x * x * (1 + t * t)))) (exp (- (x * x)))) as [|L%exp_lt_inv]; nra.
Qed.
(* With erf = 1 - erfc, this is 0 <= 1 - erf^2 <= 2 exp(-x^2). *)
Lemma erfc_product_bounds x : 0 <= erfc x * (2 - erfc x) <= 2 * gaussian x.
Proof.
  pose proof root_pi_positive as P. pose proof (root_power 1 PI_RGT_0) as Q. pose proof (square_of_integral x) as S.
  assert (E : erfc x * (2 - erfc x) * PI = 4 * remainder x)
    by (replace (remainder x) with (PI / 4 - gaussian_integral x * gaussian_integral x) by lra; unfold erfc;
        revert P Q; generalize (root 2 PI); intros r P <-; field; lra).
  generalize (remainder_bounds x) pi_bounds. intros. split; nra.
Qed.
Lemma erfc_above x : 0 < erfc x.
Proof. generalize (erfc_product_bounds (x + 1)) (@erfc_decreasing x (x + 1)). nra. Qed.
Lemma erfc_below x : 0 < 2 - erfc x. Proof. rewrite <- (erfc_negated eq_refl). apply erfc_above. Qed.
Lemma erfc_below_one x : 0 < x -> 0 < 1 - erfc x. Proof. intros L%erfc_decreasing. rewrite erfc_zero in L. lra. Qed.
Lemma erfc_above_one x : 0 < - x -> 0 < erfc x - 1. Proof. generalize (@erfc_decreasing x 0). rewrite erfc_zero. lra. Qed.

Lemma lim_erfc E f (a : R) : tends E f a -> tends E (fun x => erfc (f x)) (erfc a).
Proof. intro F. apply (lim_continuous F), derivable_continuous_pt. destruct (erfc_derivative a) as [D]. eexists. exact D. Qed.
Lemma lim_erfc_inf E f : tends E f p_infty -> tends E (fun x => erfc (f x)) 0.
Proof.
  intro F. apply tends_by_bounds; cbn; intros a L.
  - apply filter_forall. intro x. generalize (erfc_above (f x)). lra.
  - pose proof (lim_exp_minus_inf (lim_opposite (@lim_product _ _ _ _ _ p_infty F F eq_refl))) as G.
    generalize (eventually_both (tends_below (a / 2) G ltac:(cbn; lra)) (tends_above 0 F I)). apply filter_imp.
    intros x [U P%erfc_below_one]. generalize (erfc_product_bounds (f x)) (erfc_above (f x)). unfold gaussian. nra.
Qed.
Lemma lim_erfc_minus_inf E f : tends E f m_infty -> tends E (fun x => erfc (f x)) 2.
Proof.
  intro F. generalize (lim_cast (lim_sub (lim_const E 2) (lim_erfc_inf (lim_opposite F))) (Rminus_0_r 2)).
  apply lim_extension. intros. apply erfc_negated. lra.
Qed.
