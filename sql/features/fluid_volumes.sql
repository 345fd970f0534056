-- Intake is by any route, apart from theatre fluids and blood products. The balance is all that went
-- in and came out in the ICU.
SELECT
    stay_id,
    window_name,
    intake AS fluid_intake,  -- Fluid intake [mL]
    theatre AS theatre_fluids,  -- Fluids given in the operating room or before arrival [mL]
    blood AS blood_products,  -- Blood products [mL]
    urine AS urine_output,  -- Urine output [mL]
    intake + blood - urine - losses AS fluid_balance  -- Fluid balance [mL]
FROM window_volumes
